"""The `robocsl emulate` command."""

import json
import signal
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from robocsl.errors import InputError, require_extra, require_unix
from robocsl.sim.devices.faults import FAULTS, checked_fault
from robocsl.ui.cli.options import (
    NoiseOption,
    PhysicsModelOption,
    PhysicsOption,
    PresetOption,
    SceneOption,
    SeedOption,
    WorldOption,
)
from robocsl.ui.cli.output import print_json

if TYPE_CHECKING:
    from robocsl.config.robot import RobotSpec
    from robocsl.sim.devices.host_server import HostServer
    from robocsl.sim.server import DeviceServer


def command(
    robot: PresetOption = "hero2000",
    scene: SceneOption = None,
    world: WorldOption = None,
    noise: NoiseOption = 1.0,
    seed: SeedOption = 0,
    speed_up: Annotated[
        float, Option(metavar="TIMES", help="Run motions this many times faster than real time.")
    ] = 100.0,
    fault: Annotated[
        list[str] | None,
        Option(
            metavar="NAME[@N]",
            help=f"Inject a fault, from the start or at the Nth command: {', '.join(FAULTS)}.",
        ),
    ] = None,
    flawed: Annotated[
        bool, Option("--flawed", help="Give the robot hidden errors for calibration to find.")
    ] = False,
    host: Annotated[
        bool, Option("--host", help="Also play LeRobot's host for a LeKiwi, on 127.0.0.1.")
    ] = False,
    lerobot: Annotated[
        str, Option(metavar="VERSION", help="With --host: whose units and messages to use.")
    ] = "0.7.1",
    physics: PhysicsOption = "builtin",
    physics_model: PhysicsModelOption = None,
    as_json: Annotated[bool, Option("--json", hidden=True)] = True,
) -> None:
    """Serve a simulated robot on virtual serial ports, until Ctrl-C.

    The first line printed is JSON that gives the ports' paths.
    """
    require_unix("`robocsl emulate`")
    from robocsl.config.robot import load_robot
    from robocsl.robot.drivers.host.driver import require_lekiwi
    from robocsl.sim.deviations import with_random_deviations
    from robocsl.sim.devices.host import lerobot_calibration
    from robocsl.sim.devices.servo_bus import ServoBusEmulator
    from robocsl.sim.physics_choice import PhysicsChoice
    from robocsl.sim.scene.server import SceneServer

    faults = [_parse_fault(given) for given in fault or []]
    if flawed and physics == "mujoco":
        raise InputError("--flawed is for calibration, which needs --physics builtin")
    spec = with_random_deviations(load_robot(robot), seed) if flawed else load_robot(robot)
    if host:
        require_lekiwi(spec)
        require_extra("--host", "host", "zmq")
    start: Callable[..., DeviceServer]
    if spec.cameras or world is not None:
        from robocsl.config.world import load_world
        from robocsl.sim.rendering.opengl import require_opengl

        if scene is not None:
            raise InputError(
                "--scene is for a robot with a sonar, and --world for one with cameras"
            )
        setting = load_world(world)
        require_opengl()
        from robocsl.sim.home.server import HomeServer

        start = partial(HomeServer, spec=spec, world=setting, is_calibrated=not flawed)
    else:
        from robocsl.config.scene import load_scene

        scene_spec = load_scene(spec, scene)
        engine = PhysicsChoice(physics, physics_model).load(spec, scene_spec, restarts=False)
        start = partial(SceneServer, spec=spec, scene=scene_spec, mechanics=engine)
    signals_received: list[int] = []
    with (
        tempfile.TemporaryDirectory(prefix="robocsl-") as folder,
        closing(start(Path(folder), noise=noise, seed=seed, speed_up=speed_up)) as server,
        ExitStack() as stack,
    ):
        for name, at in faults:
            if at:
                server.emulator.wire.plan(name, at)
            else:
                server.emulator.faults.add(name)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda number, _: signals_received.append(number))
        if isinstance(device := server.emulator.wire.device, ServoBusEmulator):
            device.start_at_rest()
            Path(folder, "lerobot.json").write_text(json.dumps(lerobot_calibration(spec)), "ascii")
        played = stack.enter_context(closing(_host(server, spec, lerobot))) if host else None
        paths = server.paths | ({"host": str(played.address)} if played else {})
        print_json(paths)
        sys.stdout.flush()
        print(_usage_hint(robot, scene, paths, folder), file=sys.stderr)

        def should_end() -> bool:
            if played is not None:
                played.update()
            return bool(signals_received)

        server.serve(should_end)


def _host(server: "DeviceServer", spec: "RobotSpec", version: str) -> "HostServer":
    from robocsl.sim.devices.host import HostEmulator
    from robocsl.sim.devices.host_server import HostServer
    from robocsl.sim.devices.servo_bus import ServoBusEmulator

    emulator, port = server.emulator, str(server.paths["port"])
    assert isinstance(emulator.wire.device, ServoBusEmulator)
    host = HostEmulator(emulator.wire.device, spec, version)
    photograph = getattr(emulator, "capture", lambda name: None)
    return HostServer(host, spec, photograph, emulator.faults, server.clock, port)


def _parse_fault(given: str) -> tuple[str, int | None]:
    name, at, number = given.partition("@")
    checked_fault(name)
    if at and not (number.isdecimal() and len(number) < 10 and int(number) > 0):
        raise InputError(
            f"--fault {given}: the command's number must be 1 or more, as in {name}@20"
        )
    return name, int(number) if at else None


def _usage_hint(robot: str, scene: Path | None, paths: dict[str, str | None], folder: str) -> str:
    options = {"robot": robot, "scene": scene, "port": paths["port"]}
    options |= {"sonar-port": paths["sonar_port"], "locator": paths["feed"]}
    if "host" in paths and not paths["sonar_port"]:
        options["port"] = paths["host"]
    words = " ".join(f"--{name} {value}" for name, value in options.items() if value)
    return (
        f"In another terminal, try:\n  robocsl run {words}\n"
        f"To switch a fault on, or all of them off:\n  echo stall > {folder}/faults\n"
        f"  echo clear > {folder}/faults\nCtrl-C ends the emulator."
    )
