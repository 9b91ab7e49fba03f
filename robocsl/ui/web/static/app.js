// The frame: the robot's state, the stop, the notices, and which screen is shown.

import { drive } from "./drive.js";
import { home } from "./home.js";
import { history, kinds, questions } from "./lessons.js";
import { button, call, h, now, sentence, sleep, sync, toast } from "./parts.js";
import { setup } from "./setup.js";

const POLL_SECONDS = 0.3, STALE_SECONDS = 1;
const SCREENS = {
  home: ["Home", home],
  questions: ["Questions", questions],
  kinds: ["Teach", kinds],
  history: ["History", history],
  drive: ["Drive by hand", drive],
  setup: ["Set-up", setup],
};
const JOBS = { connect: "Connecting", calibrate: "Calibrating", bin: "Reading the tag", teach: "Learning" };
const byId = (id) => document.getElementById(id);

let screen, heardAt = performance.now(), isLockedOut = false;

function show() {
  if (!now.status) return;
  const isNew = !now.status.robot || (now.status.kind && !now.status.connected);
  const name = Object.hasOwn(SCREENS, location.hash.slice(1)) ? location.hash.slice(1) : isNew ? "setup" : "home";
  const [title, make] = SCREENS[name], heading = document.querySelector("h1");
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  heading.textContent = title;
  document.title = `${title} · robocsl`;
  if (screen) heading.focus();
  screen = make();
  byId("screen").replaceChildren(screen.element);
  screen.update(now.status);
}

function doing(status) {
  if (status.prompt) return "Waiting for you";
  if (status.pausing) return "Pausing after this step";
  return {
    stopped: "Stopped",
    paused: "Paused",
    working: status.activity || JOBS[status.job] || "Working",
    waiting: status.fetches ? "Waiting for answers" : "Ready",
    idle: "Not connected",
  }[status.state];
}

function notices(status) {
  const canRetry = status.kind && !status.connected && !status.job;
  return [
    status.stopped_by && [".bad", status.stopped_by, "Release the stop", "release"],
    status.problem && [".bad", status.problem, canRetry && "Connect again", "release"],
    status.prompt && ["", status.prompt, "Done, go on", "proceed"],
    ...status.warnings.map((text) => [".caution", text]),
  ].filter((each) => each);
}

function notice([style, text, label, command]) {
  const element = h(`div.notice${style}`, {}, h("p", {}, sentence(text)), label && button(label, () => call(command, {}), ".primary"));
  if (label || style === ".bad") requestAnimationFrame(() => element.scrollIntoView({ block: "nearest" }));
  return element;
}

function write(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text; // or a screen reader would repeat it
}

function update(status) {
  if (now.status && status.outcome && status.outcome !== now.status.outcome) toast(status.outcome);
  now.status = status;
  write("robot", status.robot || "robocsl");
  write("kind", status.kind === "real" ? "" : (status.kind ?? ""));
  write("state", doing(status));
  write("badge", `${status.questions}`);
  byId("state").dataset.state = status.state;
  byId("badge").hidden = !status.questions;
  sync(byId("notices"), notices(status), notice);
  screen ? screen.update(status) : show();
}

function markStale() {
  const isStale = !document.hidden && performance.now() - heardAt > 1000 * STALE_SECONDS;
  document.body.classList.toggle("stale", isStale);
  byId("stale").hidden = !isStale;
  write("stale", isLockedOut
    ? "This link is out of date. Open the one that robocsl serve printed last."
    : "No connection. What you see is old, and Stop may not reach the robot.");
}

function stop() {
  dispatchEvent(new Event("halt"));
  call("stop", {}, 3).catch((error) => toast(error.status ? error.message : "The stop was not confirmed. Switch the robot off"));
}

byId("stop").onclick = stop;
addEventListener("keydown", (event) => event.key === "Escape" && !event.repeat && stop());
addEventListener("hashchange", show);
setInterval(markStale, 200);
for (;;) {
  try {
    const status = await call("status", undefined, 3);
    heardAt = performance.now();
    update(status);
  } catch (error) {
    [isLockedOut, heardAt] = [error.status === 401, -Infinity];
  }
  await sleep(POLL_SECONDS);
}
