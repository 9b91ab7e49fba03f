"""Explanations, reports, replays and exports of what was learned and what happened in a run."""
