# A new object with a new grasp, one object taken away, a finer sweep and dearer mistakes.
objects:
  bottle: {shape: cylinder, diameter: 60 mm, height: 150 mm, label: low-wrap}
  lying-box: null
grasps:
  low-wrap:
    approach: front
    height: 60 mm
    beyond: 25 mm
    near_side: 30 mm
    clearance: 110 mm
    lift: 50 mm
    distance: 6 in
procedures:
  v-sweep: {pings: 53}
costs:
  deadline: 90 s
  errors:
    low-wrap: {top-grip: 3000}    # true label, then decision
