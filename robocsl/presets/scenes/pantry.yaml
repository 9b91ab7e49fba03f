# Containers that no single sensor can tell apart, for LeKiwi. Empty ones go, and full ones stay.
extends: jars
replace: [objects]
viewpoints: {distances: [16 in], orientations: [270 deg]}

objects:
  # Only their weight differs.
  empty-jar: {shape: cylinder, diameter: 44 mm, height: 120 mm, colour: firebrick, mass: 50 g,
              label: mid-wrap}
  full-jar: {shape: cylinder, diameter: 44 mm, height: 120 mm, colour: firebrick, mass: 250 g,
             label: ignore}
  # In each of these pairs, only the colour differs.
  pill-bottle: {shape: cylinder, diameter: 36 mm, height: 90 mm, colour: orange, label: low-wrap}
  herb-pot: {shape: cylinder, diameter: 36 mm, height: 90 mm, colour: forestgreen, label: ignore}
  tube: {shape: cylinder, diameter: 28 mm, height: 155 mm, colour: royalblue, label: high-wrap}
  candle: {shape: cylinder, diameter: 28 mm, height: 155 mm, colour: gold, label: ignore}
  # These are too like the grey floor for the camera to pick them out.
  steel-shaker: {shape: cylinder, diameter: 36 mm, height: 90 mm, colour: gray, label: low-wrap}
  steel-tube: {shape: cylinder, diameter: 28 mm, height: 155 mm, colour: gray, label: high-wrap}
  tea-box: {shape: box, width: 120 mm, depth: 80 mm, height: 100 mm, colour: teal, label: ignore}

procedures:
  # The sweeps only repeat the edges more slowly, and the learner would try each before it lifts.
  v-sweep: null
  h-sweep: null
  h-scan: null
  # Without centring, a thin object at the side of the beam reads too low.
  top-edge: {anywhere: false}
  side-edges: {anywhere: false}
  camera: {function: camera, tallest: 180 mm, background: true}
  touch: {function: touch}
  heft: {function: heft}
