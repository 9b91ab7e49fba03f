"""What the robot can do: go, look, pick and place."""
