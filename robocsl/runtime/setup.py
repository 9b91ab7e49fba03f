"""The steps from a new robot to a calibrated one, for the page and the command line alike."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast
from urllib.parse import quote

from robocsl.config.cameras import FRONT, WRIST
from robocsl.config.hosts import host_address
from robocsl.config.presets import Document, merge
from robocsl.config.settings import Settings
from robocsl.config.site import Site, load_site, save_site, site_path
from robocsl.errors import HardwareError, InputError
from robocsl.robot.cameras.emulated import EmulatorLink
from robocsl.runtime.assembly import serial_connections
from robocsl.runtime.base_session import BaseSession
from robocsl.skills.calibration import joints
from robocsl.skills.calibration.lerobot import import_joints
from robocsl.skills.calibration.lerobot_file import lerobot_files
from robocsl.skills.calibration.procedure import CalibrationProcedure, Operator

if TYPE_CHECKING:
    from robocsl.sim.home.emulator import HomeEmulator

_VIDEO = Path("/dev")


def find_cameras() -> list[str]:
    """Two cameras of one model share an ID, so each is named by its USB socket if it can be."""
    by_socket = {path.resolve(): path for path in _VIDEO.glob("v4l/by-path/*usb*-video-index0")}
    return sorted(map(str, by_socket.values() or _VIDEO.glob("video[0-9]")))


def has_own_cameras(settings: Settings) -> bool:
    """Whether the cameras are this computer's devices, and not an emulator's or a host's."""
    return (
        settings.kind == "real"
        and not host_address(settings.port)
        and bool(settings.spec().cameras)
    )


def adopt(settings: Settings) -> Settings:
    """Check that the robot answers, and make it the site's. An emulator never ousts a real one."""
    with serial_connections(settings.required_port()).connect(settings.spec(()), False):
        pass
    if _ousts_a_real_robot(settings):
        return settings
    sources, found = [c.source for c in settings.spec().cameras.values()], find_cameras()
    is_lost = not {Path(s).resolve() for s in sources} <= {Path(s).resolve() for s in found}
    cameras = {name: {"source": s} for name, s in zip((FRONT, WRIST), found, strict=False)}
    return _remember(
        settings, {"cameras": cameras} if has_own_cameras(settings) and is_lost and found else {}
    )


def change_camera(settings: Settings, name: str, source: str | None) -> Settings:
    """Give a camera another device, or with none a quarter turn. Its calibration is then void."""
    cameras = settings.spec().cameras
    if settings.port is None or name not in cameras:
        raise InputError("only a connected robot's own cameras can be changed")
    if source is not None and not (has_own_cameras(settings) and source in find_cameras()):
        raise InputError("that camera was not found; plug it in, and look again")
    if _ousts_a_real_robot(settings):
        raise InputError(f"{site_path()} is a real robot's; set ROBOCSL_CONFIG to another folder")
    changes: Document = {name: {"rotation": f"{(cameras[name].quarter_turns + 1) % 4 * 90} deg"}}
    if source is not None:
        same = (n for n, c in cameras.items() if Path(c.source).resolve() == Path(source).resolve())
        changes = {other: {"source": cameras[name].source} for other in same}
        changes[name] = {"source": source}
    settings.calibration_store.forget("board")
    return _remember(settings, {"cameras": changes})


def prepare_arm(settings: Settings, operator: Operator) -> dict[str, str]:
    """Get the joints' ranges, if they are not known: from LeRobot's file, or else by hand."""
    if settings.port is None:
        return {}
    connections = serial_connections(settings.port)
    if "joints" in settings.calibration():
        with suppress(HardwareError), connections.connect(settings.spec(), False):
            return {}
    procedure, refusals = CalibrationProcedure("joints", settings, connections, operator), {}
    for path in lerobot_files():
        try:
            procedure.run(partial(import_joints, path))
        except InputError as error:
            refusals[f"not imported, {path.name}"] = str(error)
        else:
            return {"joints' ranges": f"imported from LeRobot's {path.name}"}
    with connections.connect(settings.spec(()), False) as connection:
        if connection.servos is None or not connection.servos.uncalibrated:
            return refusals
    procedure.run(joints.calibrate)
    return refusals | {"joints' ranges": "moved through by hand"}


def calibrate_on_board(
    session: BaseSession,
    settings: Settings,
    operator: Operator,
    say: Callable[[str], None] | None = None,
) -> dict[str, str]:
    """Calibrate, save the result, and return how good it is. The next session will use it."""
    from robocsl.skills.calibration import board

    operator.do(board.INSTRUCTION, "board")
    show(session, settings, "board")
    try:
        result = session.perform(
            partial(board.calibrate, session.robot, say or session.channel.say)
        )
    finally:
        show(session, settings, "nothing")
    settings.spec_with([*settings.calibration().values(), result.changes])  # refuses a bad one
    settings.calibration_store.save("board", result.changes)
    return result.residuals


def show(session: BaseSession, settings: Settings, what: str, name: str = "") -> None:
    """In a simulated home, its owner does what the real one has just been asked to."""
    if settings.port is None:
        cast("HomeEmulator", session.emulator).catch_up().show(what, name)
        return
    link = EmulatorLink.beside(settings.port)
    if link and (error := link.ask(f"show {what} {quote(name)}")[0].get("error")):
        raise InputError(error)


def _ousts_a_real_robot(settings: Settings) -> bool:
    site = load_site()
    return site is not None and not site.emulated and settings.kind == "emulated"


def _remember(settings: Settings, changes: Document) -> Settings:
    kept = (settings.site and settings.site.changes) or {}
    robot = (
        str(Path(settings.robot).absolute()) if Path(settings.robot).is_file() else settings.robot
    )
    ports = {"port": settings.port, "sonar_port": settings.sonar_port}
    is_emulated = settings.kind == "emulated"
    save_site(Site(robot=robot, **ports, emulated=is_emulated, changes=merge(kept, changes)))
    return Settings(robot, settings.port, settings.sonar_port)
