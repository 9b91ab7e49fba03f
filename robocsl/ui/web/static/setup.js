// Set-up, as numbered steps. A step is drawn again only when what it shows has changed.

import {
  address, button, call, camera, card, field, fold, form, h, handler, nameInput, note, now, repeat, select, submit, sync,
} from "./parts.js";

const GRADES = {
  good: "The calibration is good",
  fair: "The calibration is only fair. Flatten the board, add light, and calibrate again",
  knocked: "A camera has been knocked since the last calibration. Straighten it, and calibrate again",
};

function step(title, isDone, ...children) {
  const element = card(title, ...children);
  element.classList.toggle("done", !!isDone);
  return element;
}

const STEPS = {
  connect({ robots, ports, robot, port, connected }) {
    const choices = ports.map(([path, what]) => [path, what && what !== "n/a" ? `${what} (${path})` : path]);

    function choose() {
      const which = select(robots, robot), where = select(choices, port), sonar = select(choices, choices[1]?.[0]);
      const sonarField = field("The sonar's port", sonar);
      which.onchange = () => (sonarField.hidden = !ports.length || !["lekiwi", "so101"].includes(which.value));
      which.onchange();
      const connect = () => call("setup/connect", { robot: which.value, port: where.value, sonar_port: sonarField.hidden ? null : sonar.value });
      return [form(connect,
        field("Robot", which),
        ports.length ? field("Port", where) : note("No serial port was found. Plug the robot in and switch it on, and it will appear here."),
        sonarField,
        h("div.row.even", {}, ports.length > 0 && submit("Connect"), button("Try the simulator", () => call("setup/connect", { robot: which.value }))))];
    }

    if (!connected) return step("Connect", false, note("Connecting moves nothing."), choose());
    return step("Connect", true, note(port ? `${robot} answers on ${port}.` : "This is the simulator, which needs no calibration."), fold("Choose another", choose));
  },

  cameras({ sources, devices }) {
    const view = ([name, source]) => {
      const choices = [...new Set([source, ...devices])].map((path) => [path, path.split("/").pop()]);
      const device = select(choices, source, { onchange: handler(() => call("setup/camera", { name, source: device.value })) });
      const turn = button("Turn", () => call("setup/camera", { name }), "", { ariaLabel: `Turn the ${name} picture` });
      return camera(name, turn, devices.length > 0 && field("Device", device));
    };
    return step("Check the cameras", false,
      note("The front camera looks along the floor, and the wrist camera has a finger at the foot of its picture. Turn each picture until it is upright."),
      h("div.pair", {}, Object.entries(sources).map(view)));
  },

  sheets: () => step("Print the sheets", false,
    note("The calibration board, tags for bins, and a tag for a wall of each room. Print them at their actual size."),
    h("a.button", { href: address("sheets.pdf"), download: "robocsl-sheets.pdf" }, "Get the sheets")),

  stairs: ({ no_stairs }) => step("Fence off stairs", no_stairs,
    note("A camera cannot be trusted to see a drop. Shut or fence off every one that the robot could reach."),
    !no_stairs && button("It can reach no stairs", () => call("setup/no-stairs", {}), ".primary")),

  calibrate: ({ calibration, residuals, isBusy }) => step("Calibrate", calibration?.grade === "good",
    calibration
      ? h("p", {}, `${GRADES[calibration.grade]}. Its pictures agreed to ${calibration.pixels} pixels.`)
      : note("The robot looks at the board for about two minutes, and measures its own cameras, arm and wheels."),
    residuals.length > 0 && fold("What it found", () => [
      h("dl", {}, residuals.flatMap(([what, value]) => [h("dt.sentence", {}, what), h("dd", {}, value)]))]),
    button(calibration ? "Calibrate again" : "Calibrate", () => call("setup/calibrate", {}), calibration ? "" : ".primary", { disabled: isBusy })),

  terminal: () => step("Calibrate", false,
    note("A robot with a sonar is calibrated by measuring it. End this server, and run robocsl calibrate at a terminal.")),

  bins({ bins }) {
    const name = nameInput(), listed = Object.entries(bins);
    return step("Add the bins", listed.length,
      listed.length > 0 && h("ul", {}, listed.map(([bin, tag]) => h("li", {}, h("strong", {}, bin), ` has tag ${tag}`))),
      note("Stick a tag on a low bin, and stand the bin a step ahead of the robot."),
      form(() => call("setup/bin", { name: name.value }), field("The bin's name", name), submit("Read its tag")),
      listed.length > 0 && h("a", { href: "#kinds" }, "Next, teach it your things"));
  },
};

export function setup() {
  const element = h("div.stack.steps");
  repeat(element, 0.5, async () => {
    const { robots, ports, robot, port, sources = {}, devices, no_stairs, calibration, residuals, bins } = await call("setup");
    const { job, state } = now.status, connected = now.status.connected || job === "calibrate";
    const hasCameras = Object.keys(sources).length > 0, isOwn = hasCameras && port;
    const steps = [
      ["connect", { robots, ports, robot, port, connected }],
      isOwn && ["cameras", { sources, devices }],
      isOwn && ["sheets"],
      isOwn && ["stairs", { no_stairs }],
      isOwn && ["calibrate", { calibration, residuals, isBusy: !!job || state === "stopped" }],
      port && !hasCameras && ["terminal"],
      hasCameras && ["bins", { bins }],
    ];
    sync(element, steps.filter((each) => each), ([name, shown]) => STEPS[name](shown));
  });
  return { element, update() {} };
}
