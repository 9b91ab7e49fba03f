"""Deciding what to measure: cases, costs and the loop, with the models, planners and learners."""
