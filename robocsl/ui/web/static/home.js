// The home screen: starting and ending a tidy, the map, and the cameras.

import { liveMap } from "./map.js";
import { button, call, camera, card, count, field, h, note, select, sentence, sync } from "./parts.js";

const LIMITS = [["", "Until it is done"], ...[5, 15, 30, 60].map((minutes) => [`${minutes}`, `${minutes} minutes`])];

export function home() {
  const limit = select(LIMITS), controls = h("div"), views = h("div.pair");
  const start = (part) => call("tidy", { minutes: Number(limit.value) || null, part });
  const command = (text, name, style) => button(text, () => call(name, {}), style);
  const map = liveMap(start), cameras = card("Cameras", views);

  function make({ state, job, connected, isHeld, fetches, outcome, questions }) {
    const hasRun = state === "working" || state === "paused", canPause = hasRun && (job === "tidy" || !connected && !job);
    return card(
      "Tidy",
      outcome && h("p", {}, sentence(outcome)),
      questions > 0 && h("p", {}, h("a", { href: "#questions" }, `It has ${count(questions, "question")}`),
        fetches ? ". It will go and fetch what you answer for." : "."),
      state === "idle" && note("No robot is connected. ", h("a", { href: "#setup" }, "Set one up"), "."),
      connected && !hasRun && field("For how long", limit),
      h("div.row.even", {},
        connected && !hasRun && button("Start tidying", () => start(null), ".primary", { disabled: state === "stopped" }),
        canPause && (isHeld ? command("Resume", "resume", ".primary") : command("Pause", "pause")),
        connected && state !== "stopped" && (!job || job === "tidy") && command("Send home", "home")),
      canPause && note("It finishes with the thing in hand first. Stop acts at once."),
      hasRun && !canPause && note("It is busy with something else."),
    );
  }

  function update(status) {
    const { state, job, connected, fetches, outcome, questions } = status;
    const isHeld = status.pausing || state === "paused";
    sync(controls, [{ state, job, connected, isHeld, fetches, outcome, questions }], make);
    sync(views, Object.keys(status.cameras), (name) => camera(name));
    cameras.hidden = !views.children.length;
  }

  map.classList.add("tall");
  return { element: h("div.columns", {}, controls, map, cameras), update };
}
