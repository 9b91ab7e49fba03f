"""Measurements, costs, cases and the loop that joins a decider to a source. No I/O."""
