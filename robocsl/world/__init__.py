"""What the robot believes: its pose, the floor, and where the objects and bins are."""
