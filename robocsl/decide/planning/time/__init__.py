"""Elapsed time as part of the state: grids, action durations and transition matrices."""
