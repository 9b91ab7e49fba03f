# A stock LeKiwi, with the US-100 of `lekiwi` added. It works by sight, and hears what is in its way.
extends: lekiwi-stock
name: lekiwi-both

arm:
  shapes:
    sonar:
      - {x: [-20 mm, 0 mm], y: [-23 mm, 23 mm], z: [-11 mm, 11 mm]}

sensors:
  sonar:
    driver: robot
    mount: {ahead: 40 mm, left: -45 mm, up: -50 mm, pitch: 5 deg}
    rest_reach: 265 mm
    rest_height: 100 mm
    min_range: 20 mm
    max_range: 4.5 m
    step: 1 mm
    accuracy: 10 mm
    half_angle: 12 deg
    glancing_limit: 22.5 deg
    ping_time: 0.1 s
