"""Interrupts jobs at random commands, restarts them, and holds their word against the truth."""
