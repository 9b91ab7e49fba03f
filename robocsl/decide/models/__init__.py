"""Probability models: P(label, next reading | the readings so far)."""
