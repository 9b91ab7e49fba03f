"""Finds how the cameras really see: against a board, on the floor, and after a knock."""
