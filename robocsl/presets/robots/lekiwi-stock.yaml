# LeKiwi as it is sold: a front camera, a wrist camera, and no sonar. The devices and rotations are
# LeRobot's defaults, and the mounts were measured on the makers' meshes.
extends: lekiwi
name: lekiwi-stock
settle_time: 0.05 s

servos: {jaw_torque: 0.3, jaw_follow: 400}

base: {speed: 0.2 m/s, turn_speed: 80 deg/s}

arm:
  torso: {speed: 120 deg/s}
  arm: {speed: 110 deg/s}
  elbow: {speed: 120 deg/s}
  pitch: {speed: 150 deg/s}
  roll: {speed: 180 deg/s}
  loaded_pace: 0.5
  floor_touch: 9 mm
  shapes:
    sonar: null
    hand:
      - {x: [60 mm, 105 mm], y: [-36 mm, 31 mm], z: [-24 mm, 28 mm]}
      - {x: [105 mm, 136 mm], y: [-36 mm, -11 mm], z: [-13 mm, 13 mm]}
      - {x: [136 mm, 166 mm], y: [-24 mm, -8 mm], z: [-8 mm, 9 mm]}
      - {x: [90 mm, 118 mm], y: [-18 mm, 18 mm], z: [28 mm, 74 mm]} # the camera

gripper: {speed: 150 mm/s}

sensors: {sonar: null, camera: null}

cameras:
  front:
    source: /dev/video0
    rotation: 180 deg
    mount: {link: base, ahead: 129 mm, up: 60 mm, pitch: 10 deg}
  wrist:
    source: /dev/video2
    rotation: 90 deg
    mount: {link: hand, ahead: 116.1 mm, up: 57 mm, pitch: -35 deg}
