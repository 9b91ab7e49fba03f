# A furnished flat of three rooms, with things left about and someone at home.
map: maps/flat.yaml
floor: planks
walkers: 1
bins: {toys: {}, kitchen: {}, laundry: {}}
goes_in:
  ball: toys
  brick: toys
  car: toys
  duck: toys
  banana: kitchen
  can: kitchen
  cup: kitchen
  sock: laundry
  shoe: leave
objects:
  - {prop: ball, kind: ball, mass: 40 g}
  - {prop: brick, kind: brick, mass: 25 g}
  - {prop: car, kind: car}
  - {prop: duck, kind: duck, mass: 35 g}
  - {prop: banana, kind: banana, mass: 110 g}
  - {prop: can, kind: can, mass: 30 g}
  - {prop: cup, kind: cup, mass: 25 g}
  - {prop: sock, kind: sock, mass: 25 g}
  - {prop: shoe, kind: shoe, mass: 90 g}
  - {prop: remote, kind: remote, mass: 90 g} # a stranger: the owner never says what it is
