"""The SO-101 in MuJoCo. It shares no kinematics and no contact rules with the rest of robocsl.

- The simulation: `engine` steps it, `stage` adds the world, and `mechanics` joins it to the servos.
- The robot: `robot`, with `so101` or `makers_model` as its arm, `wheels` and `sonar`.
- A sonar robot's scene: `scenes` chooses `one_object` or `room`, and `scenery` builds the shapes.
- Results and geometry: `outcomes`, `film`, `rays` and `solids`.
"""
