"""The part of the mission that belongs to a robot that works by sight, whose labels are kinds."""
