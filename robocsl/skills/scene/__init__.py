"""Measuring and grasping one object with the viewpoints and named grasps of a scene."""
