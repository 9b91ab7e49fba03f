"""The robot as the mission sees it: one observation, typed commands, and its geometry."""
