# The cups among furniture, met from anywhere. Try: robocsl run --scene configs/scenes/cluttered.yaml
order: rounds
start:
  distance: {between: [30 in, 60 in]}
  orientation: {between: [0 deg, 360 deg]}
obstacles:
  # A pillar that always hides the object's front.
  - {distance: 20 in, orientation: 0 deg, radius: 4 in}
  # A bin that is there half of the time, in a new place for each object.
  - distance: {between: [25 in, 50 in]}
    orientation: {between: [0 deg, 360 deg]}
    radius: [5 in, 8 in]
    chance: 0.5
