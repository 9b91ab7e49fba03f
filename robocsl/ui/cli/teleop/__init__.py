"""The `robocsl teleop` command and its full-screen display."""
