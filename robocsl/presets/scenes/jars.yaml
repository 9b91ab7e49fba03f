# Small containers, for an arm that reaches 400 mm and a jaw that opens 95 mm.
start: {distance: 20 in, orientation: 270 deg}
viewpoints:
  distances: [16 in, 9 in]
  orientations: [0 deg, 90 deg, 180 deg, 270 deg]
object_radius: 80 mm
search_range: 800 mm

objects:
  pill-bottle: {shape: cylinder, diameter: 36 mm, height: 90 mm, label: low-wrap}
  spice-jar: {shape: cylinder, diameter: 44 mm, height: 120 mm, label: mid-wrap}
  tube: {shape: cylinder, diameter: 28 mm, height: 155 mm, label: high-wrap}
  tea-box: {shape: box, width: 120 mm, depth: 80 mm, height: 100 mm, label: ignore}
  carton: {shape: box, width: 90 mm, depth: 90 mm, height: 170 mm, label: ignore}

procedures:
  v-sweep: {function: v_sweep, pings: 35, tallest: 180 mm}
  h-sweep: {function: h_sweep, pings: 35, margin: 30 mm}
  h-scan: {function: h_scan, pings: 35, lowest: 80 mm, tallest: 180 mm}
  top-edge: {function: top_edge, tallest: 200 mm, resolution: 4 mm, anywhere: true}
  side-edges: {function: side_edges, halvings: 5, anywhere: true}

grasps:
  low-wrap: {approach: front, tilt: 20 deg, height: 50 mm, beyond: 25 mm, near_side: 18 mm,
             clearance: 70 mm, lift: 20 mm, distance: 105 mm}
  mid-wrap: {approach: front, tilt: 15 deg, height: 70 mm, beyond: 25 mm, near_side: 22 mm,
             clearance: 70 mm, lift: 20 mm, distance: 105 mm}
  high-wrap: {approach: front, tilt: 5 deg, height: 115 mm, beyond: 25 mm, near_side: 14 mm,
              clearance: 70 mm, lift: 20 mm, distance: 105 mm}

bin: {x: -600 mm, y: 0 mm, radius: 100 mm, height: 50 mm}
