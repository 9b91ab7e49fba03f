"""Checks robocsl against LeRobot's own LeKiwi host and client."""
