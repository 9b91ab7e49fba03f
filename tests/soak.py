"""Injects each link fault at every command of an episode, then random faults over many objects."""

import json
import math
import os
import random
import tempfile
import traceback
from collections import Counter
from contextlib import closing
from pathlib import Path

from robocsl.sim.devices.faults import FAULTS, LINK_FAULTS
from robocsl.storage.journal import Journal
from tests.monitored import MonitoredRobot, observe_calls, short_episode

_FAULT_CHANCE = 0.5  # The chance of one more fault for an object, which makes one on average.
_STEPS_FOLLOWED = 4  # Motions or pings after a fault, counting the one that it strikes.
_MAX_POSE_ERROR = 0.015  # Metres or radians. A repeated or omitted move causes a larger error.


def at_every_command(name, stride=1):
    """Return a tally of outcomes for each link fault.

    The episode runs once, and forks at each command. Each fork gets one fault, and runs until the
    robot stops or has finished `_STEPS_FOLLOWED` steps. The base must end where it does with no
    fault.
    """
    spec, scene = short_episode(name)
    kind, object_spec = next((k, o) for k, o in scene.objects.items() if o.label != "ignore")
    scene = scene.changed(objects={kind: object_spec})
    clean, clean_ends = _traced(spec, scene, lambda _: None)
    assert clean.handle().grasp == "held"
    tallies = {fault: Counter() for fault in LINK_FAULTS}
    reader, writer = os.pipe()
    last_step = None

    def report(astray):
        os.write(writer, json.dumps(monitored.tally | Counter(astray=astray)).encode())
        os._exit(0)

    def after_step(ends):
        if len(ends) == last_step:
            monitored.tally["went on"] += 1
            report(int(math.dist(ends[-1], clean_ends[len(ends) - 1]) > _MAX_POSE_ERROR))

    def send(data):
        nonlocal last_step
        wire = monitored.emulator.wire
        if last_step is None and wire.commands % stride == 0:
            for fault, tally in tallies.items():
                if not (child := os.fork()):
                    last_step = len(ends) + _STEPS_FOLLOWED
                    wire.plan(fault, wire.commands + 1)
                    break
                assert os.waitpid(child, 0)[1] == 0, f"{fault} at command {wire.commands + 1}"
                tally.update(json.loads(os.read(reader, 4096)))
        plain_send(data)

    monitored, ends = _traced(spec, scene, after_step)
    plain_send, monitored.emulator.wire.send = monitored.emulator.wire.send, send
    try:
        monitored.handle()
        if last_step is not None:
            report(0)
    finally:
        if last_step is not None:
            traceback.print_exc()
            os._exit(1)
    return tallies


def _traced(spec, scene, after_step):
    """Return a monitored robot, and a list that gets the base's true pose after each step."""
    monitored, ends = MonitoredRobot(spec, scene, noise=0, seed=0), []

    def note(_):
        x, y, heading = monitored.emulator.world.base
        ends.append((x, y, math.cos(heading), math.sin(heading)))
        after_step(ends)

    for step in ("turn", "drive", "move", "set_jaw", "ping"):
        observe_calls(monitored.robot.limiter, step, note)
    return monitored, ends


def under_random_faults(name, objects, seed=0):
    spec, scene = short_episode(name)
    rng, reported, commands = random.Random(seed), [], 100
    edges = {"gone", "sonar-covered"}  # in mid-sweep, both look like an edge
    choices = sorted(fault for fault in set(FAULTS) - edges if not fault.startswith("camera"))
    with tempfile.TemporaryDirectory() as folder:
        with closing(Journal(Path(folder), name, simulated=True)) as journal:
            monitored = MonitoredRobot(spec, scene, noise=1, seed=seed, journal=journal)
            wire = monitored.emulator.wire
            for _ in range(objects):
                before = wire.commands
                while rng.random() < _FAULT_CHANCE:
                    wire.plan(rng.choice(choices), before + rng.randint(1, commands))
                if record := monitored.handle():
                    reported.append(record.example)
                    commands = wire.commands - before
                monitored.recover()
        with closing(Journal(Path(folder), name, simulated=True)) as journal:
            kept = (record.example for record in journal.records)
            monitored.tally["example lost"] += not all(e in kept for e in reported if e)
    return monitored.tally
