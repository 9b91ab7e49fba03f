"""Interrupts one job several times, and then lets it finish."""

import resource
import shutil
from collections import Counter
from contextlib import ExitStack
from unittest.mock import patch

from robocsl.errors import HardwareError, InputError
from robocsl.storage.history import History

KINDS = ("SIGINT", "SIGKILL", "cable", "reboot", "full disk")
_MEDDLING = ("robot", "bin", "object", "answer")
_MEDDLE_CHANCE, _CABLE_OUT_SECONDS, _RERUNS = 0.4, 0.5, 3


class Trial:
    """`spacing` is the most commands that a run sends before it is interrupted."""

    def __init__(self, job, rng, spacing):
        self.job, self._rng, self._spacing = job, rng, spacing
        self.tally, self.stops = Counter(jobs=1), list[str]()
        self._lessons, self._questions = {}, set()
        self._earlier = History(job.state).last_number if job.state.exists() else 0
        self._false_claims, self._is_moved = 0, False

    def run(self, kinds):
        tally, rng = self.tally, self._rng
        for kind in kinds:
            if self._attempt(kind, int(rng.integers(1, self._spacing))):
                break
            if rng.random() < _MEDDLE_CHANCE:
                self._meddle(_MEDDLING[rng.integers(len(_MEDDLING))])
        is_finished = any(self._attempt(None, 0) for _ in range(_RERUNS))
        score = self.job.score()
        tally.update({key: score[key] for key in ("to_bin", "binned", "misbinned")})
        tally["finished unaided"] = is_finished and not self.stops
        tally["false claims"] += self._false_claims
        if is_finished:
            tally["left due"] = len(History(self.job.state).due)
        return tally

    def _attempt(self, kind, command):
        """Run the command once. Returns whether it ran to its end."""
        job, self._struck = self.job, None
        before, error = job.score()["bumps"], None
        try:
            with ExitStack() as stack:
                robot = stack.enter_context(job.connect())
                stack.enter_context(self._striking(kind, command))
                for entry in robot.run(supervise=job.supervise):
                    self._remember(robot._session.journal.record(entry["number"]))
        except (KeyboardInterrupt, HardwareError, InputError) as stopped:
            if isinstance(stopped, KeyboardInterrupt) and not self._struck:
                raise  # somebody wants the benchmark itself to end
            error = stopped
        self._recover()
        bumps, at_blow = job.score()["bumps"], self._struck
        self.tally["bumps when running"] += (bumps if at_blow is None else at_blow[1]) - before
        self.tally["bumps as it stopped"] += 0 if at_blow is None else bumps - at_blow[1]
        self.tally["interruptions"] += at_blow is not None
        self._check(is_finished=error is None, was_lost=error is not None and at_blow is None)
        if error is not None and at_blow is None:
            self.stops.append(str(error))
            job.help()
        return error is None

    def _striking(self, kind, command):
        job, wire = self.job, self.job.emulator.wire
        send, due = wire.send, wire.commands + command

        def send_or_strike(data):
            if kind and not self._struck and wire.commands >= due:
                self._struck = kind, job.score()["bumps"]
                if kind == "SIGKILL":  # the watchdog stops the wheels, and no more is written
                    shutil.copytree(job.state, job.state.with_suffix(".killed"))
                if kind.startswith("SIG"):
                    raise KeyboardInterrupt
                if kind == "full disk":
                    _limit_files(0)
                else:
                    job.emulator.faults.add("unplug" if kind == "cable" else kind)
            send(data)

        return patch.object(wire, "send", send_or_strike)

    def _recover(self):
        job = self.job
        _limit_files(None)
        if (killed := job.state.with_suffix(".killed")).exists():
            shutil.rmtree(job.state)
            killed.rename(job.state)
        if "unplug" in job.emulator.faults:
            job.emulator.clock.sleep(_CABLE_OUT_SECONDS)
            job.emulator.faults.clear()
            job.emulator.connect().base.halt()  # as the run does, once its port is back
        job.emulator.faults.clear()

    def _remember(self, record):
        """What the robot has told its owner, or been told, must not be lost."""
        if record.taught:
            self._lessons[record.number] = record.taught
        if record.is_open_question:
            self._questions.add(record.number)

    def _check(self, is_finished, was_lost):
        history, tally = History(self.job.state), self.tally
        records = {record.number: record for record in history.records}
        claims = Counter(r.bin for n, r in records.items() if r.bin and n > self._earlier)
        self._false_claims = max(self._false_claims, (claims - self.job.in_bins()).total())
        last = history.events[-1] if history.events else None
        tally["false claims"] += bool(last and last.cause == "finished" and not is_finished)
        tally["false poses"] += not (was_lost or self._is_moved or self.job.is_pose_honest())
        tally["lost"] += sum(
            number not in records or records[number].taught != label
            for number, label in self._lessons.items()
        )
        tally["lost"] += len(self._questions - records.keys())
        self._is_moved &= not is_finished

    def _meddle(self, what):
        self.tally["meddled"] += 1
        self._is_moved |= what == "robot"
        if what != "answer":
            return self.job.meddle(what, self._rng)
        with self.job.connect() as robot:
            journal = robot._session.journal
            for record in [r for r in journal.records if r.is_open_question]:
                if label := self.job.label_of(record):
                    robot.answer(record.number, label)
                    self._remember(journal.record(record.number))
        return None


def _limit_files(size):
    _, most = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (most if size is None else size, most))
