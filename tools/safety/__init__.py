"""The fault soak and the stop latency."""
