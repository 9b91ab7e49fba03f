"""Manual control of the robot."""
