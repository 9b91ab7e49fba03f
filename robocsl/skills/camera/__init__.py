"""Skills of a robot that works by sight."""
