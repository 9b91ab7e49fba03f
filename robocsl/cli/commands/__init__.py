"""One thin module a command. Each offers `command`, and imports late to start fast."""
