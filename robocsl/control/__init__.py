"""The robot's lifecycle and control loop."""
