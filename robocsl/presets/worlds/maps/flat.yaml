# A living room, a kitchen and a bedroom, in 6.8 m by 5 m. Walls are grey, and furniture black.
image: flat.png
mode: trinary
resolution: 0.05
origin: [0.0, 0.0, 0.0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.196
