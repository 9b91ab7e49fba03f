"""The settings in effect: a robot file, overridden by the site, the calibration and the options."""

import os
from collections.abc import Iterable, Iterator
from copy import deepcopy
from functools import reduce
from pathlib import Path

from robocsl.config.calibration import PARTS, CalibrationStore, Part
from robocsl.config.hosts import HOSTED_ROBOT, host_address
from robocsl.config.presets import Document, find, merge
from robocsl.config.robot import RobotSpec, load_robot, normalise_layer, read_robot
from robocsl.config.site import (
    Site,
    config_folder,
    default_folder,
    is_pseudo_terminal,
    load_site,
    site_path,
)
from robocsl.errors import InputError
from robocsl.io.documents import validate

DEFAULT_ROBOT = "hero2000"
SITE, SIMULATOR = "site", "sim"
"""Words that may be given in place of a port."""


class Settings:
    """Resolves the robot and its ports. With no port, it is the site's robot, or else the
    simulator.

    The simulator reads neither a site nor a calibration.
    """

    def __init__(self, robot: str | None, port: str | None, sonar_port: str | None = None) -> None:
        self._options = {"robot": robot, "port": port, "sonar_port": sonar_port}
        self.site = site = None if port == SIMULATOR else _site_for(robot, port)
        if port == SITE and (site is None or site.port is None):
            raise InputError(
                f"no site gives a port for {robot or 'a robot'}; run `robocsl init --port PORT`"
            )
        default = HOSTED_ROBOT if host_address(port) else DEFAULT_ROBOT
        self.robot = robot if robot is not None else _robot_of(site) if site else default
        self.port = None if port == SIMULATOR else port
        self.sonar_port = sonar_port
        if site is not None and port in (None, SITE, site.port):
            self.port, self.sonar_port = site.port, sonar_port or site.sonar_port
        if self.port is None and sonar_port is not None:
            raise InputError("--sonar-port is for a real robot; give --port as well")
        self.kind = _kind(self.port, site)
        self._name = load_robot(self.robot).name

    @property
    def calibration_store(self) -> CalibrationStore:
        folder = config_folder() / self.kind / self.state_folder.name
        return CalibrationStore(folder, f"{self.kind} {self._name}")

    @property
    def state_folder(self) -> Path:
        """The default state folder. An emulator has its own, so its examples never reach a real
        robot.
        """
        real = default_folder(self._name)
        return real.parent / "emulated" / real.name if self.kind == "emulated" else real

    def required_port(self) -> str:
        if self.port is None:
            raise InputError("give --port, or run `robocsl init` to keep one")
        return self.port

    def spec(self, parts: Iterable[Part] = PARTS) -> RobotSpec:
        """The robot's description, with these parts of its calibration."""
        return self.spec_with(self.calibration(parts).values())

    def calibration(self, parts: Iterable[Part] = PARTS) -> dict[Part, Document]:
        wanted = list(parts)
        saved = self.calibration_store.calibration() if wanted and self.port is not None else {}
        return {part: saved[part] for part in wanted if part in saved}

    def spec_with(self, changes: Iterable[Document]) -> RobotSpec:
        document = reduce(merge, [read_robot(self.robot), self._site_changes()])
        spec = validate(document, RobotSpec, f"{site_path()}: changes")
        if changes := list(changes):
            return validate(
                reduce(merge, changes, document), RobotSpec, str(self.calibration_store.path)
            )
        return spec

    def origins(self) -> dict[str, tuple[object, str]]:
        """Each value, as it was written, and where it came from."""
        found: dict[str, tuple[object, str]] = {}
        for key, given in self._options.items():
            is_site = self.site is not None and getattr(self, key) is not None
            origin = "option" if given not in (None, SITE) else "site" if is_site else "default"
            found[key] = getattr(self, key), origin
        layers = [("preset", read_robot(self.robot)), ("site", self._site_changes())]
        layers += [("calibration", changes) for changes in self.calibration().values()]
        written = {key: (value, origin) for origin, layer in layers for key, value in leaves(layer)}
        for key, value in leaves(self.spec().model_dump()):
            found[key] = written.get(key, (value, "default"))
        return found

    def _site_changes(self) -> Document:
        changes = deepcopy(self.site.changes or {}) if self.site else {}
        if "name" in changes:
            raise InputError(f"{site_path()}: changes: `name` belongs in a robot file; move it")
        if changes:
            normalise_layer(changes, config_folder())
        return changes


def leaves(document: Document, prefix: str = "") -> Iterator[tuple[str, object]]:
    """Every value of a nested document, under its dotted key.

    >>> dict(leaves({"base": {"speed": 1}}))
    {'base.speed': 1}
    """
    for key, value in document.items():
        if isinstance(value, dict):
            yield from leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _kind(port: str | None, site: Site | None) -> str:
    """`simulated`, `emulated` or `real`. A port that exists outranks the site, which may be old."""
    if port is None:
        return "simulated"
    is_emulated = site.emulated if site and not os.path.lexists(port) else is_pseudo_terminal(port)
    return "emulated" if is_emulated else "real"


def _site_for(robot: str | None, port: str | None) -> Site | None:
    """The site, unless the options name another robot, or an emulator in place of a real one."""
    site = load_site()
    if site is None:
        return None
    if port not in (None, SITE, site.port) and is_pseudo_terminal(port or "") != site.emulated:
        return None
    if robot is not None and load_robot(robot).name != load_robot(_robot_of(site)).name:
        return None
    return site


def _robot_of(site: Site) -> str:
    try:
        path = find("robot", site.robot, config_folder())
    except InputError as error:
        raise InputError(f"{site_path()}: robot: {error}") from None
    return str(path) if path == config_folder() / site.robot else site.robot
