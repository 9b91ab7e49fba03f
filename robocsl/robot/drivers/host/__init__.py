"""The driver for a LeKiwi that is reached over the network, through LeRobot's own host."""
