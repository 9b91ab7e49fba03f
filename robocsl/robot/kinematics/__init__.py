"""Coordinate frames, and the forward and inverse kinematics of the arm."""
