# LeKiwi: an SO-101 arm on a three-wheel base, with a US-100 under the wrist. The manual says which
# figures are published and which are choices. Measure the choices on your own robot.
name: lekiwi
driver: sts
scene: jars
settle_time: 0.1 s
motion_spread: 0.05

servos:
  baud: 1000000
  volts: 12
  arm: [1, 2, 3, 4, 5]
  centres: [2048, 2048, 2048, 2048, 2048]
  jaw: 6
  jaw_closed: 1422
  jaw_open: 2222
  jaw_torque: 0.5
  wheels:
    ids: [7, 8, 9]
    angles: [150 deg, -90 deg, 30 deg]
    radius: 50 mm
    from_centre: 125 mm
    top_speed: 3000

base: {radius: 160 mm, height: 100 mm, speed: 0.1 m/s, turn_speed: 60 deg/s}

arm:
  torso_ahead: 67 mm
  shoulder_ahead: 30.4 mm
  shoulder_height: 205.6 mm
  upper_arm: 116 mm
  forearm: 135 mm
  torso: {min: -110 deg, max: 110 deg, speed: 60 deg/s, reversed: true}
  arm: {min: -100 deg, max: 100 deg, speed: 60 deg/s, zero: 76.03 deg, reversed: true}
  elbow: {min: -96.8 deg, max: 96.8 deg, speed: 60 deg/s, zero: -73.82 deg, reversed: true}
  pitch: {min: -95 deg, max: 95 deg, speed: 90 deg/s, zero: -2.21 deg, reversed: true}
  roll: {min: -157.2 deg, max: 162.8 deg, speed: 90 deg/s, zero: 92.79 deg, reversed: true}
  stowed: [0 deg, -95 deg, 85 deg, 20 deg, 92.79 deg]
  sags: true
  shapes:
    base:
      - {x: [-70 mm, 15 mm], y: [-26 mm, 26 mm], z: [-119 mm, -47 mm]}
      - {x: [-62 mm, 26 mm], y: [-56 mm, 56 mm], z: [-119 mm, -101 mm]}
    torso:
      - {x: [-13 mm, 51 mm], y: [-27 mm, 29 mm], z: [-101 mm, -43 mm]}
      - {x: [12 mm, 51 mm], y: [-27 mm, 29 mm], z: [-43 mm, -15 mm]}
      - {x: [18 mm, 43 mm], y: [-20 mm, 20 mm], z: [-15 mm, 11 mm]}
    upper_arm:
      - {x: [-12 mm, 131 mm], y: [-32 mm, 36 mm], z: [-13 mm, 13 mm], tilt: 13.97 deg}
      - {x: [100 mm, 126 mm], y: [-25 mm, 25 mm], z: [-39 mm, -12 mm], tilt: 13.97 deg}
    forearm:
      - {x: [-12 mm, 146 mm], y: [-31 mm, 35 mm], z: [-15 mm, 14 mm]}
      - {x: [90 mm, 120 mm], y: [-27 mm, 31 mm], z: [-20 mm, 19 mm]}
    wrist:
      - {x: [-12 mm, 66 mm], y: [-28 mm, 35 mm], z: [-16 mm, 20 mm]}
    sonar:
      - {x: [-20 mm, 0 mm], y: [-23 mm, 23 mm], z: [-11 mm, 11 mm]}
    hand:
      - {x: [60 mm, 105 mm], y: [-36 mm, 31 mm], z: [-24 mm, 28 mm]}
      - {x: [105 mm, 136 mm], y: [-36 mm, -11 mm], z: [-13 mm, 13 mm]}
      - {x: [136 mm, 166 mm], y: [-24 mm, -8 mm], z: [-8 mm, 9 mm]}
    moving_finger:
      - {x: [-11 mm, 24 mm], y: [-14 mm, 11 mm], z: [-24 mm, 25 mm]}
      - {x: [20 mm, 81 mm], y: [-29 mm, 5 mm], z: [-13 mm, 13 mm]}

gripper:
  opening: 95 mm
  speed: 90 mm/s
  palm: 98.2 mm
  palm_width: 48 mm
  finger_length: 67.3 mm
  finger_width: 15 mm
  finger_thickness: 8 mm
  hinge: {ahead: 84.5 mm, left: 20.2 mm, fixed_finger: -8.1 mm}

sensors:
  sonar:
    # Under the wrist and to its right, so that the beam clears the fingers and what they hold.
    mount: {ahead: 40 mm, left: -45 mm, up: -50 mm, pitch: 5 deg}
    rest_reach: 265 mm
    rest_height: 100 mm
    draw_back: 80 mm
    raised: {reach: -25 mm, height: 310 mm}
    searching: {reach: 35 mm, height: 275 mm}
    min_range: 20 mm
    max_range: 4.5 m
    step: 1 mm
    accuracy: 10 mm
    half_angle: 12 deg
    glancing_limit: 22.5 deg
    ping_time: 0.1 s
  # The front camera, under the arm. On a real robot, give its `source` in the site file.
  camera:
    driver: camera
    mount: {link: base, ahead: 40 mm, up: 70 mm}
    field_of_view: 60 deg
    duration: 0.3 s
