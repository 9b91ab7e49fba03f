"""The built-in drivers, and the code that finds one and connects it to a robot."""
