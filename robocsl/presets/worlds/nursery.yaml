# One small room with three toys, and space to calibrate in. The tutorial takes place here.
size: [2.6 m, 2.4 m]
floor: planks
wall_tags: false
start: {x: 0.9 m, y: 1.3 m, heading: 0 deg}
bins: {toys: {x: 1.1 m, y: 0.2 m, heading: 90 deg}}
goes_in: {duck: toys, car: toys, brick: toys}
objects:
  - {prop: duck, kind: duck, mass: 35 g, x: 2.1 m, y: 0.6 m}
  - {prop: car, kind: car, x: 2.1 m, y: 1.95 m}
  - {prop: brick, kind: brick, mass: 25 g, x: 0.5 m, y: 1.95 m}
