"""What recognition costs the robot, beside its rivals and an oracle."""
