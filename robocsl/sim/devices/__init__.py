"""Emulated devices, which answer the same bytes as the real ones.

- LeKiwi and SO-101: start at `servo_bus`. The other `servo` modules and `gravity` are its parts.
- HERO 2000: `console` and `console_mechanics`.
- Sensors: `us100`, `camera` and `camera_socket`.
- LeRobot's host: `host` and `host_server`.
- The cable to any of them: `wire`, `faults` and `baud`.
"""
