"""Learners, and the probability models that the planner searches."""
