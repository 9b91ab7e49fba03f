"""The sensing procedures that a scene names: what each may do, and how it is timed."""
