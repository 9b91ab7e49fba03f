"""The stock LeKiwi bins objects over LeRobot's link with a poor network, and on its serial port.

Both are told each object's kind, so they differ only in driving, seeing and gripping. The network
runs on the robot's clock: 50 ms each way, with jitter of sd 15 ms, and 2% of observations lost.
"""

import argparse
import json
import random
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path
from statistics import median

from robocsl.config.robot import load_robot
from robocsl.errors import HardwareError
from robocsl.robot.drivers.host.driver import HostCamera
from robocsl.robot.interfaces import Twist
from robocsl.runtime.roles import RunOptions
from robocsl.runtime.sight_session import SightSession
from robocsl.sim.devices.host import as_the_host_sends
from robocsl.sim.home import emulator as homes
from tests.network import Network, hosted_lekiwi
from tools.household import worlds


class HostedHome(homes.HomeEmulator):
    """Renders only the frames that the robot will use, of the 60 that a host sends each second."""

    def __init__(self, spec, world, clock, noise, seed, *others):
        super().__init__(spec, world, Network(seed=seed), noise, seed, *others)
        self._spec, self._jpegs, self._wanted = spec, {}, {}
        self.clock.jpegs = self._pictures

    def connect(self):
        self.hardware = self.clock.connect(self.clock.serve(self.device, self._spec))
        self.sources |= self.hardware.cameras
        return self.hardware

    def serve(self, robot):
        observe = robot.observe

        def observe_with_frames(*cameras):
            self._wanted = dict.fromkeys(cameras, self.clock.now())
            return observe(*cameras)

        robot.observe = observe_with_frames

    def _pictures(self, arrival):
        for name, asked in list(self._wanted.items()):
            camera: HostCamera = self.sources[name]
            if arrival is not None and arrival >= asked + camera.delay:
                jpeg, turns = self.capture(name).jpeg, camera.spec.quarter_turns
                self._jpegs[name] = as_the_host_sends(jpeg, turns)
                del self._wanted[name]
        return self._jpegs


def sort(world, objects, seed, is_hosted):
    began, serial = time.process_time(), homes.HomeEmulator
    homes.HomeEmulator = HostedHome if is_hosted else serial
    try:
        session = SightSession(load_robot("lekiwi-stock"), "oracle", world=world, seed=seed)
    finally:
        homes.HomeEmulator = serial
    with closing(session):
        if is_hosted:
            session.emulator.serve(session.robot)
        try:
            for record in session.run(objects, RunOptions(supervise="none")):
                tries = [outcome for _, outcome in record.tries]
                print(" ", record.kind, record.bin, *tries, record.question or "", flush=True)
        except HardwareError as error:
            print("  fault:", error)
        print("  it touched:", [hit.what for hit in session.emulator.world.hits])
        score = session.truths()["world"]
    return score | {"processor_seconds": time.process_time() - began}


def seconds_to_stop(cut, seed):
    """From cutting the link at top speed, until the wheels are still."""
    network, emulator, spec = hosted_lekiwi(seed=seed)
    base, device, still_at = network.connect(spec).base, emulator.device, []
    cut_at = network.now() + 1 + random.Random(seed).random()

    def watch():
        if network.now() >= cut_at:
            network.cut = cut
            if not (device.is_moving and any(wheel.is_moving for wheel in device.wheels)):
                still_at.append(network.now())

    network.watch = watch
    with suppress(HardwareError):
        while not still_at:
            base.set_twist(Twist(spec.base.speed))
            network.sleep(0.05)
    return still_at[0] - cut_at


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--design", action="store_true", help="use the design's objects and floor")
    parser.add_argument("--objects", type=int, default=20, help="for each seed")
    parser.add_argument("--seeds", type=int, nargs="*", default=[301, 302])
    parser.add_argument("--links", nargs="+", default=["host", "serial"])
    parser.add_argument("--cuts", type=int, default=50, help="of each kind")
    options, totals = parser.parse_args(), {}
    for cut in ({"commands", "observations"}, {"commands"}, {"observations"})[: options.cuts * 3]:
        times = [seconds_to_stop(cut, seed) for seed in range(options.cuts)]
        print(f"{sorted(cut)} cut: median {median(times):.3f} s, worst {max(times):.3f} s")
    rows = worlds.scans(held_out=not options.design)
    floor = "wood" if options.design else "concrete"
    goes_in = {row["name"]: ("toys", "kitchen")[i % 2] for i, row in enumerate(rows)}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "world.yaml")
        world = worlds.write_world(path, rows, floor, goes_in, one_at_a_time=True)
        for seed in options.seeds:
            for link in options.links:
                score = sort(world, options.objects, seed, link == "host")
                print(seed, link, json.dumps(score), flush=True)
                totals.setdefault(link, Counter()).update(score)
    for link, total in totals.items():
        print(link, "in all:", {key: round(value) for key, value in total.items()})


if __name__ == "__main__":
    main()
