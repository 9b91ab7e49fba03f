# A user's own sensing procedure, beside the four of Tan and Schlimmer.
procedures:
  glance: {function: ../procedures/glance.py:glance, heights: [60 mm, 140 mm, 220 mm]}
  top-edge: null
  side-edges: null
