"""Who checks the decisions of the robot, and where its labels come from."""
