"""Commands that run the robot, or watch and steer a run."""
