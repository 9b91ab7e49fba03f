"""Calibrates a flawed simulated sonar robot, and compares the result with the truth."""

import numpy as np

from robocsl.config.scene import load_scene
from robocsl.config.settings import SIMULATOR, Settings
from robocsl.config.units import DEGREE
from robocsl.runtime import assembly
from robocsl.sim.assistant import CalibrationAssistant
from robocsl.skills.calibration import base, joints, sonar
from robocsl.skills.calibration.procedure import CalibrationProcedure, SimulatedOperator

PARTS = {"joints": joints.calibrate, "sonar": sonar.calibrate, "base": base.calibrate}
TARGETS = {
    "worst joint, deg": 0.5,
    "sonar tilt, deg": 0.5,
    "beam half angle, deg": 0.5,
    "sonar scale, %": 0.5,
    "sonar offset, mm": 3.0,
    "drive scale, %": 1.0,
    "turn scale, %": 1.0,
}


class Workshop:
    """Calibrates a simulated robot described by `truth`, starting from its preset alone."""

    def __init__(self, truth, seed=0, noise=1.0):
        self.truth = truth
        self.emulator = assembly.emulated_robot(truth, load_scene(truth), noise, seed)
        self.operator = SimulatedOperator(
            CalibrationAssistant(self.emulator, truth, noise, seed).carry_out
        )
        self.settings = Settings(truth.name, SIMULATOR)

    def calibrate(self, part, calibrate=None):
        runner = CalibrationProcedure(
            part, self.settings, assembly.emulated_connections(self.emulator), self.operator
        )
        return runner.run(calibrate or PARTS[part])

    def believed(self):
        """Return the robot's description with the calibration so far applied."""
        return self.settings.spec_with(self.settings.calibration_store.calibration().values())

    def errors(self):
        """Return the errors that remain, with the keys and units of TARGETS."""
        believed, truth = self.believed(), self.truth
        found, true = believed.deviations, truth.deviations
        seen = self.emulator.connect(believed).arm.joints()
        angles = true.true_angles(self.emulator.device.joints)
        errors = [
            np.abs(np.subtract(seen, angles)).max() / DEGREE,
            (found.sonar_tilt - true.sonar_tilt) / DEGREE,
            (believed.sonar.half_angle - truth.sonar.half_angle) / DEGREE,
            (found.sonar_scale / true.sonar_scale - 1) * 100,
            (found.sonar_offset - true.sonar_offset) * 1000,
            (found.drive_scale / true.drive_scale - 1) * 100,
            (found.turn_scale / true.turn_scale - 1) * 100,
        ]
        return dict(zip(TARGETS, np.abs(errors).tolist(), strict=True))
