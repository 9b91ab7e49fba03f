"""Kinematics, navigation, and the sensing and grasp procedures."""
