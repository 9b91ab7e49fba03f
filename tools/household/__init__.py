"""Benchmarks of the stock LeKiwi, on scanned objects and real floor plans."""
