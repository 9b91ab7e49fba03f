# The cup-collecting domain of Tan and Schlimmer (1990), with two quicker procedures beside theirs.
order: independent
start: {distance: 35 in, orientation: 270 deg}
viewpoints:
  distances: [26 in, 13 in, 6 in]
  orientations: [0 deg, 90 deg, 180 deg, 270 deg]
object_radius: 140 mm

objects:
  plastic-cup: {shape: cup, top: 107 mm, bottom: 68 mm, height: 178 mm, label: high-pinch}
  lying-cup: {shape: cup, top: 107 mm, bottom: 68 mm, height: 178 mm, lying: true, label: top-wrap}
  paper-cup: {shape: cup, top: 90 mm, bottom: 60 mm, height: 130 mm, label: low-pinch}
  foam-cup: {shape: cup, top: 81 mm, bottom: 51 mm, height: 89 mm, label: top-grip}
  tennis-can: {shape: cylinder, diameter: 75 mm, height: 210 mm, label: front-wrap}
  standing-box: {shape: box, width: 150 mm, depth: 80 mm, height: 230 mm, label: ignore}
  lying-box: {shape: box, width: 150 mm, depth: 80 mm, height: 230 mm, lying: true, label: ignore}

procedures:
  v-sweep: {function: v_sweep, pings: 45, tallest: 250 mm}
  h-sweep: {function: h_sweep, pings: 55, margin: 50 mm}
  h-scan: {function: h_scan, pings: 55, lowest: 40 mm, tallest: 250 mm}
  d-scan: {function: d_scan, pings: 61, height: 370 mm}
  top-edge: {function: top_edge, tallest: 270 mm, resolution: 4 mm, anywhere: true}
  side-edges: {function: side_edges, halvings: 5, anywhere: true}

grasps:
  front-wrap: {approach: front, height: 110 mm, beyond: 25 mm, near_side: 37 mm,
               clearance: 110 mm, lift: 50 mm, distance: 6 in}
  top-grip: {approach: above, height: 45 mm, near_side: 40 mm,
             clearance: 200 mm, lift: 50 mm, distance: 6 in}
  top-wrap: {approach: above, height: 25 mm, near_side: 38 mm, roll: 90 deg,
             clearance: 220 mm, lift: 50 mm, distance: 6 in, orientations: [90 deg, 270 deg]}
  low-pinch: {approach: above, height: 100 mm, beyond: -43 mm, near_side: 43 mm, opening: 70 mm,
              roll: 90 deg, clearance: 150 mm, lift: 50 mm, distance: 6 in}
  high-pinch: {approach: above, height: 148 mm, beyond: -52 mm, near_side: 47 mm, opening: 85 mm,
               roll: 90 deg, clearance: 100 mm, lift: 50 mm, distance: 6 in}

bin: {x: -800 mm, y: 0 mm, radius: 150 mm, height: 150 mm}
