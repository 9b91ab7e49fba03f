"""The driver for robots with a text console, such as the HERO 2000."""
