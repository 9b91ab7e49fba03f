"""Guided calibration. Each part sees only the robot's readings and the operator's answers."""
