# Heathkit HERO 2000 with a wrist sonar. The manual says which figures are published and which
# are choices. Measure the choices on your own robot before you let it move.
name: hero2000
driver: console
dialect: plain
scene: cups
settle_time: 0.5 s
motion_spread: 0.05

base: {radius: 11.25 in, speed: 0.4 in/s, turn_speed: 30 deg/s}

arm:
  shoulder_ahead: 150 mm
  shoulder_height: 450 mm
  upper_arm: 340 mm
  forearm: 340 mm
  torso: {min: -180 deg, max: 170 deg, speed: 33 deg/s}
  arm: {min: 0 deg, max: 120 deg, speed: 15 deg/s, zero: -40 deg}
  elbow: {min: 0 deg, max: 180 deg, speed: 15 deg/s, reversed: true}
  pitch: {min: -90 deg, max: 180 deg, speed: 70 deg/s}
  roll: {min: -180 deg, max: 180 deg, speed: 70 deg/s}
  stowed: [0 deg, 20 deg, 130 deg, 110 deg, 0 deg]

gripper:
  opening: 4.375 in
  speed: 1 in/s
  palm: 70 mm
  palm_width: 40 mm
  finger_length: 90 mm
  finger_width: 20 mm
  finger_thickness: 8 mm

sensors:
  sonar:
    mount: {ahead: 70 mm}
    rest_reach: 450 mm
    rest_height: 100 mm
    draw_back: 100 mm
    raised: {reach: 410 mm, height: 470 mm}
    searching: {reach: 490 mm, height: 300 mm}
    min_range: 4.5 in
    max_range: 127 in
    step: 0.5 in
    half_angle: 12 deg
    glancing_limit: 22.5 deg
    ping_time: 0.1 s
