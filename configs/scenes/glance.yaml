# A user's own sensing procedure, beside the four of Tan and Schlimmer.
extends: tan-schlimmer
procedures:
  glance: {function: ../procedures/glance.py:glance, heights: [60 mm, 140 mm, 220 mm]}
