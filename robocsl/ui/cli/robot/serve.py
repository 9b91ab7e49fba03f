"""The `robocsl serve` command."""

import os
import re
import secrets
import socket
import stat
import sys
import tempfile
from contextlib import ExitStack, closing, suppress
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from robocsl.errors import HardwareError, InputError, RobocslError, require_extra
from robocsl.ui.cli import options
from robocsl.ui.cli.output import print_json

if TYPE_CHECKING:
    from robocsl.config.settings import Settings

_LOOPBACK, _PORT = "127.0.0.1", 8420
_PLAIN_HTTP = (
    "Warning: this is plain HTTP. Anyone who can watch this network can read the key, see the "
    "pictures and drive the robot. Use a network that you trust, and never open it to the internet."
)


def command(
    state: options.StateOption = None,
    listen: Annotated[
        str,
        Option(metavar="ADDRESS:PORT", help="For a phone, give 0.0.0.0:8420. Port 0 is any port."),
    ] = f"{_LOOPBACK}:{_PORT}",
    key_file: Annotated[
        Path | None,
        Option(metavar="FILE", help="Keep the key here, so that the link outlasts a restart."),
    ] = None,
    link: Annotated[
        bool, Option("--link", help="With --key-file, only print the link and its QR code.")
    ] = False,
    robot: options.RobotOption = None,
    port: Annotated[
        str | None,
        Option(metavar="URL", help="The robot's port. Without it, a named robot is simulated."),
    ] = None,
    sonar_port: options.SonarPortOption = None,
    scene: options.SceneOption = None,
    world: options.WorldOption = None,
    map: Annotated[Path | None, Option(metavar="FILE", help="A ROS map to start from.")] = None,
    learner: options.LearnerOption = "tcsc",
    seed: options.SeedOption = 0,
    noise: options.NoiseOption = 1.0,
    physics: options.PhysicsOption = "builtin",
    physics_model: options.PhysicsModelOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Serve the owner's page: set the robot up, teach it and have it tidy, from a browser."""
    require_extra("`robocsl serve`", "web", "flask", "segno", "waitress")
    address = _address(listen)
    if link:
        if key_file is None or not key_file.exists():
            raise InputError("--link needs the --key-file that `robocsl serve` has made")
        _announce(address, _key(key_file), as_json)
        return
    from robocsl.config.site import config_folder, make_folder
    from robocsl.runtime.client import open_session
    from robocsl.runtime.station import Opener, Station
    from robocsl.sim.physics_choice import PhysicsChoice
    from robocsl.ui.web.app import SWITCH_SECONDS, make_app, serving

    is_logged = _is_logged() and not as_json
    if is_logged and key_file is None:
        make_folder(config_folder())
        key_file = config_folder() / "page.key"
    is_named = any((robot, port, sonar_port, scene, world))
    settings = _named(robot, port, sonar_port) if is_named else _sites_robot(state)
    engine = PhysicsChoice(physics, physics_model)
    opener: Opener = lambda chosen, folder: open_session(  # noqa: E731
        chosen, scene, folder, learner, seed, noise, None, engine, True, world, map
    )
    with ExitStack() as stack:
        listener, key = stack.enter_context(_listener(address)), _key(key_file)
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="robocsl-")))
        station = stack.enter_context(closing(Station(opener, settings, state, scratch)))
        try:
            station.open() if settings else station.history()
        except RobocslError as error:  # the page can mend a cable or a site, but not an option
            if settings is None or (is_named and not isinstance(error, HardwareError)):
                raise
            station.problem = str(error)
        offered = [port, sonar_port] if settings is None else []
        stack.enter_context(serving(make_app(station, key, [*filter(None, offered)]), listener))
        address = address[0], listener.getsockname()[1]
        if is_logged:
            hint = f"For the link, add --link --key-file {key_file}"
            print(f"Serving on port {address[1]}. {hint}", flush=True)
        else:
            _announce(address, key, as_json)
        sys.setswitchinterval(SWITCH_SECONDS)
        station.serve()


def _named(robot: str | None, port: str | None, sonar_port: str | None) -> "Settings | None":
    """None for a port whose robot is not known, so that the page asks."""
    from robocsl.config.hosts import host_address
    from robocsl.runtime.client import settings_for

    settings = settings_for(robot, port, sonar_port)
    is_known = robot or settings.site or settings.port is None or host_address(port)
    return settings if is_known else None


def _sites_robot(state: Path | None) -> "Settings | None":
    """None if there is no site, or if the state folder is another robot's."""
    from robocsl.config.settings import Settings
    from robocsl.storage.history import owner_of

    settings, owner = Settings(None, None), owner_of(state) if state else None
    return settings if settings.port and owner in (None, (settings.spec(()).name, False)) else None


def _address(listen: str) -> tuple[str, int]:
    found = re.fullmatch(r"(?:\[(.+)\]|([^:\[\]]*)):(\d{1,5})", listen)
    if found is None or int(found[3]) > 65535:
        raise InputError(f"--listen {listen}: give an address and a port, as in 0.0.0.0:{_PORT}")
    return found[1] or found[2] or _LOOPBACK, int(found[3])


def _listener(address: tuple[str, int]) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        return socket.create_server(address, family=family)
    except (OSError, TypeError, UnicodeError) as error:
        cause = os.strerror(n) if (n := getattr(error, "errno", 0) or 0) > 0 else "no such address"
        raise InputError(
            f"cannot listen on {address[0]}:{address[1]}: {cause}; change --listen"
        ) from None


def _key(path: Path | None) -> str:
    """A new key file can be read only by its owner."""
    key = secrets.token_urlsafe(18)
    if path is None:
        return key
    try:
        with suppress(FileExistsError):
            descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            with os.fdopen(descriptor, "w") as file:
                file.write(key + "\n")
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            key = file.read(200).strip()
    except OSError as error:
        raise InputError(f"cannot keep the key in {path}: {error.strerror}") from None
    if not re.fullmatch(r"[\w-]{20,100}", key, re.ASCII):
        raise InputError(f"{path} holds no key of 20 letters or more; name a new file")
    return key


def _is_logged() -> bool:
    """Whether standard output is a file, or a socket such as systemd's journal."""
    with suppress(OSError, ValueError):
        mode = os.fstat(sys.stdout.fileno()).st_mode
        return stat.S_ISREG(mode) or stat.S_ISSOCK(mode)
    return False


def _announce(address: tuple[str, int], key: str, as_json: bool) -> None:
    import segno

    host, is_private = address[0], address[0] == "localhost"
    with suppress(ValueError):
        is_private = ip_address(host).is_loopback
        host = _own_name() if ip_address(host).is_unspecified else host
    url = f"http://{f'[{host}]' if ':' in host else host}:{address[1]}/?key={key}"
    if as_json:
        print_json({"url": url})
    else:
        print(f"Open this link, and keep it to yourself:\n{url}")
        with suppress(UnicodeError):
            segno.make(url).terminal(compact=True, border=2)
        if is_private:
            print(f"Only this computer can open it. For a phone, add --listen 0.0.0.0:{_PORT}.")
    sys.stdout.flush()
    if not is_private:
        print(_PLAIN_HTTP, file=sys.stderr)


def _own_name() -> str:
    """What a phone on the same network can call this computer, by multicast DNS."""
    name = socket.gethostname()
    return name if "." in name else f"{name}.local"
