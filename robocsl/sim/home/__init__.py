"""A home in MuJoCo, built from a world file and seen through rendered cameras."""
