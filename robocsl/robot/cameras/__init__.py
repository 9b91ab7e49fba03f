"""The cameras: their lenses, frames and sources, and the tags that they read."""
