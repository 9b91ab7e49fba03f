"""The simulated world and the devices that emulate a robot in it."""
