"""Planning for cases that wait in a queue, where each delay also costs the others."""
