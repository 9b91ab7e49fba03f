"""Exports of a run: tables as CSV or Parquet, and ROS 2 messages as MCAP."""
