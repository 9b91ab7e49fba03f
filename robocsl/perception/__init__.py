"""Turns observations into floor, tags, objects and features."""
