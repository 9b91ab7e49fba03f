"""Clients of the mission: the command line, the reports and the owner's page."""
