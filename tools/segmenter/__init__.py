"""Trains the segmenter on homes and objects that the project generates."""
