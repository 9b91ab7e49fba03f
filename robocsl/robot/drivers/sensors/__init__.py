"""Drivers for the sensors that a robot file lists."""
