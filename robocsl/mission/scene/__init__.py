"""The part of the mission that belongs to a robot whose labels are the grasps of a scene."""
