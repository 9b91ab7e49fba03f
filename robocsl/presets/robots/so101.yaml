# The SO-101 arm alone, clamped to the table that the objects stand on, with a US-100 on the wrist.
extends: lekiwi
name: so101
scene: bench
base: null
servos: {volts: 5, wheels: null}
arm: {torso_ahead: 0 mm, shoulder_height: 116.6 mm}
sensors: {sonar: {rest_reach: 180 mm, draw_back: 0 mm}, camera: null}
