"""Benchmarks of the planner on tables. Run `python -m tools.planner --help`."""
