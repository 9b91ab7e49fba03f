# A user's own sensing procedure, beside the built-in ones.
procedures:
  glance: {function: ../procedures/glance.py:glance, heights: [60 mm, 140 mm, 220 mm]}
