"""Figures, drawn with matplotlib. It is slow to import, so import these modules only to draw."""
