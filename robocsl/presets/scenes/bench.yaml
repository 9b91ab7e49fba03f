# The small containers, set down within reach of an arm that has no base. With the hand drawn back
# to clear them, the wrist cannot tilt up far enough to look over a tall one.
extends: jars
start: {distance: {between: [190 mm, 215 mm]}, orientation: 270 deg}
viewpoints: {distances: [8 in], orientations: [270 deg]}
procedures: {v-sweep: null, top-edge: null, side-edges: null}
grasps:
  low-wrap: {distance: 200 mm}
  mid-wrap: {distance: 200 mm}
  high-wrap: {distance: 200 mm}
bin: {x: 0 mm, y: 370 mm}
