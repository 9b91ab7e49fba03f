"""The robocsl command."""
