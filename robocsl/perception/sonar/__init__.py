"""Turns pings into outlines, floor, objects and bins."""
