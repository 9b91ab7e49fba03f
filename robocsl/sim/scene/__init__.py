"""What the simulator holds true of a scene: one object at a time, or a room."""
