"""Step-by-step calibration, from the robot's own readings and the operator's measurements."""
