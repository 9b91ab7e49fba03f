"""The one loop of every robot, with its states, its supervision and its events."""
