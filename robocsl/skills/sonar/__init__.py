"""Skills of a robot that finds its way round a room by sonar."""
