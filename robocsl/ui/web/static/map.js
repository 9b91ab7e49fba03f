// The live map, on which the owner marks an area: to keep out of, or to tidy.

import { button, call, card, drawing, empty, h, note, now, repeat, sync } from "./parts.js";

const STEP = 10, LEAST_SIDE = 10; // The map's units are centimetres, and its y runs down.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

export function liveMap(tidyPart) {
  const map = h("div.map", {}, empty("Loading…")), legend = note(), tools = h("div.stack"), zones = h("div.row");
  const outline = document.createElementNS("http://www.w3.org/2000/svg", "polygon");
  outline.classList.add("area");
  let area = null, shown, isDragging = false;

  const corners = ([x0, y0, x1, y1]) => [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];

  function setArea(next) {
    area = next;
    map.classList.toggle("marking", !!area);
    if (area) outline.setAttribute("points", corners(area).join(" "));
    area ? map.firstChild.append(outline) : outline.remove();
    sync(tools, [!!area], makeTools);
  }

  function begin() {
    const { x, y, width, height } = map.firstChild.viewBox.baseVal, [u, v] = [x + width / 2, y + height / 2];
    setArea([u - 40, v - 40, u + 40, v + 40]);
    Object.assign(map, { tabIndex: 0, role: "application", ariaLabel: "The area. Arrows move it, and with Shift resize it" });
    map.focus();
  }

  function finish(use) {
    return async () => {
      if (use && Math.min(Math.abs(area[2] - area[0]), Math.abs(area[3] - area[1])) < LEAST_SIDE) {
        throw new Error("That area is too small; drag across the map");
      }
      await use?.(corners(area).map(([x, y]) => [Math.round(x) / 100, Math.round(-y) / 100]));
      for (const name of ["tabindex", "role", "aria-label"]) map.removeAttribute(name);
      setArea(null);
    };
  }

  function makeTools(isMarking) {
    if (!isMarking) return button("Mark an area", begin);
    return h("div.stack", {},
      note("Drag across the map. Or move the area with the arrow keys, and resize it with Shift."),
      h("div.row.even", {},
        button("Keep out of it", finish((corners) => call("zones/add", { corners })), ".primary"),
        now.status.connected && button("Tidy only there", finish(tidyPart)),
        button("Cancel", finish())));
  }

  function pointAt(event) {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(map.firstChild.getScreenCTM().inverse());
    return [x, y];
  }

  map.onpointerdown = (event) => {
    if (!(isDragging = !!area)) return;
    map.setPointerCapture(event.pointerId);
    setArea([...pointAt(event), ...pointAt(event)]);
  };
  map.onpointermove = (event) => isDragging && area && setArea([area[0], area[1], ...pointAt(event)]);
  map.onlostpointercapture = () => (isDragging = false);
  map.onkeydown = (event) => {
    const way = area && ARROWS[event.key];
    if (!way) return;
    event.preventDefault();
    setArea(area.map((value, at) => value + STEP * way[at % 2] * (at > 1 || !event.shiftKey)));
  };

  const element = card("Map", map, legend, tools, zones);
  repeat(element, 0.3, async () => {
    const latest = await call("map", undefined, 3);
    if (!area && latest.svg !== shown) {
      shown = latest.svg;
      map.replaceChildren(shown ? drawing(shown) : empty("No map yet. A robot that searches a home draws one as it goes."));
      legend.textContent = latest.legend;
    }
    legend.hidden = !shown;
    tools.hidden = !latest.takes_zones;
    sync(tools, [!!area], makeTools);
    sync(zones, latest.zones.map((corners, at) => [corners, at + 1]), ([corners, number]) =>
      button(`Remove no-go zone ${number}`, () => call("zones/remove", { corners }), ".danger"));
    zones.hidden = !latest.zones.length;
  });
  return element;
}
