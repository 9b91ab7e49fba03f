"""Decide what to sense when sensing costs time."""
