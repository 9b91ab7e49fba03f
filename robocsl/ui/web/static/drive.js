// Driving by hand. The robot moves only while it keeps hearing that a finger or a key is down.

import { call, camera, card, empty, h, note, sleep, sync, toast } from "./parts.js";

const RENEW_SECONDS = 0.06;
const WAYS = [
  ["Turn left", "↺", "ArrowLeft", { turn: 1 }],
  ["Forward", "↑", "ArrowUp", { ahead: 1 }],
  ["Turn right", "↻", "ArrowRight", { turn: -1 }],
  ["Slide left", "←", "a", { left: 1 }],
  ["Back", "↓", "ArrowDown", { ahead: -1 }],
  ["Slide right", "→", "d", { left: -1 }],
];

let held = null, isSending = false;

function release() {
  held?.classList.remove("held");
  held = null;
}

async function press(pad) {
  release();
  if (pad.disabled) return;
  (held = pad).classList.add("held");
  if (isSending) return;
  isSending = true;
  try {
    while (held) {
      let { ticket } = await call("drive", {}, 1);
      while (held) {
        ({ ticket } = await call("drive", { ...held.way, ticket }, 1));
        await sleep(RENEW_SECONDS);
      }
      await call("drive", {}, 1);
    }
  } catch (error) {
    release();
    toast(error.message);
  }
  isSending = false;
}

const pads = WAYS.map(([name, arrow, key, way]) => {
  const pad = h("button", { onpointerdown: (event) => event.button || press(pad), oncontextmenu: () => false },
    h("span", { "aria-hidden": true }, arrow), name);
  return Object.assign(pad, { way, key });
});

addEventListener("keydown", (event) => {
  const pad = pads.find((each) => each.key === event.key || (each === event.target && [" ", "Enter"].includes(event.key)));
  if (!pad?.isConnected || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  if (!event.repeat) press(pad);
});
for (const name of ["pointerup", "pointercancel", "keyup", "blur", "hashchange", "visibilitychange", "halt"]) {
  addEventListener(name, release);
}

export function drive() {
  const views = h("div.pair"), missing = empty("No robot is connected.");
  const controls = card("Hold to move", h("div.pad", {}, pads),
    note("The arrow keys, A and D work too. By hand it avoids nothing, not even stairs or no-go zones, so keep it in sight."));

  function update(status) {
    sync(views, Object.keys(status.cameras), (name) => camera(name));
    [controls.hidden, missing.hidden] = [!status.connected, status.connected];
    for (const pad of pads) pad.disabled = status.state === "stopped" || ![null, "drive"].includes(status.job);
  }

  views.classList.add("tall");
  return { element: h("div", {}, missing, h("div.columns", {}, views, controls)), update };
}
