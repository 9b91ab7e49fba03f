"""Commands that find, check and calibrate a robot."""
