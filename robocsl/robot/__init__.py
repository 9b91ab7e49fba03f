"""The robot: one observation, typed commands, the safety limiter, and the drivers below it."""
