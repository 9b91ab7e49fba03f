"""The files that configure robocsl, and their schemas.

- A robot: `robot`, whose parts are in `hand`, `cameras` and `dialect`.
- This computer's robot: `site`, `calibration` and `hosts`. `settings` merges what applies.
- Where it works: `scene` for a sonar robot, `world` for a simulated home, `ros_map` and `feed`.
- A table's problem: `problem_schema`, `tasks` and `drafts`.
- Shared: `costs`, `units`, and `presets`, which finds a file by its name.
"""
