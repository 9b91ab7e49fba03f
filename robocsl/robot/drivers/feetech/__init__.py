"""The driver for robots built from Feetech STS servos: LeKiwi and the SO-101."""
