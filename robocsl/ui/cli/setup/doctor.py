"""The `robocsl doctor` command."""

import sys

from robocsl.errors import HardwareError
from robocsl.ui.cli.options import JsonOption, PortOrSimulatorOption, RobotOption, SonarPortOption
from robocsl.ui.cli.output import print_json


def command(
    robot: RobotOption = None,
    port: PortOrSimulatorOption = None,
    sonar_port: SonarPortOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check the port, link, joints, settings, health, sensors and calibration. Nothing moves."""
    from robocsl.config.scene import load_scene
    from robocsl.config.settings import Settings
    from robocsl.runtime import assembly
    from robocsl.runtime.doctor import run_checks

    settings, findings = Settings(robot, port, sonar_port), []
    if settings.port is not None:
        connections = assembly.serial_connections(settings.port, settings.sonar_port)
    else:
        spec = settings.spec()
        print(f"This is a simulated {spec.name}. For a real one, give --port.", file=sys.stderr)
        connections = assembly.emulated_connections(assembly.emulated_robot(spec, load_scene(spec)))
    for finding in run_checks(settings, connections):
        findings.append(finding)
        if not as_json:
            print(f"{finding.status:<8} {finding.check:<12} {finding.detail}", flush=True)
    failed = [finding for finding in findings if finding.status == "failed"]
    if as_json:
        print_json({"ok": not failed, "checks": [finding._asdict() for finding in findings]})
    if failed:
        raise HardwareError(f"the {failed[0].check} check failed: {failed[0].detail}")
