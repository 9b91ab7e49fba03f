"""Perception from camera frames."""
