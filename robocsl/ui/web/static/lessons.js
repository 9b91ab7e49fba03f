// The screens about things: the robot's questions, its kinds, and its history.

import {
  address, button, call, card, confirming, count, drawing, empty, field, fold, form, h, handler, nameInput, note, now,
  select, sentence, submit, sync, toast,
} from "./parts.js";

const DELETED_TOO = "What the robot learned from them goes too, and so do the recording's camera frames.";

let known = { kinds: [], bins: [], open: false };

const ruleOf = (name) => known.kinds.find(({ kind }) => kind === name)?.goes_in;
const timeText = (time) => time && new Date(time).toLocaleString([], { month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
const thumb = (path, alt = "") => (path ? h("img.thumb", { src: address(path), alt, loading: "lazy" }) : known.open && h("span.thumb"));

function destinations(value, more) {
  const bins = known.bins.map((bin) => [bin, bin]);
  return select([["", "Choose…"], ...bins, ["leave", "Leave it on the floor"]], value, { required: true, ...more });
}

/** Calls `load` whenever the journal has grown, one call at a time. */
function onChange(load) {
  let loaded, isLoading = false;
  return async ({ revision, connected }) => {
    if (isLoading || loaded === `${revision} ${connected}`) return;
    isLoading = true;
    try {
      known = await call("kinds");
      await load();
      loaded = `${revision} ${connected}`;
    } catch (error) {
      if (error.status) toast(error.message);
    }
    isLoading = false;
  };
}

/** A list of objects, a page at a time, so that a long history costs no more than a short one. */
function objectList(query, make, nothing) {
  const list = h("ul.cards"), none = h("div", { hidden: true }, nothing), starts = [];
  let last;
  const turn = (change) => async () => (change(), await load(), list.scrollIntoView({ block: "start" }));
  const newer = button("Newer", turn(() => starts.pop()), "", { hidden: true });
  const older = button("Older", turn(() => starts.push(last)), "", { hidden: true });

  async function load() {
    const page = await call(`objects?${new URLSearchParams({ ...query, before: starts.at(-1) ?? "" })}`);
    sync(list, page.objects, make);
    last = page.objects.at(-1)?.number;
    [none.hidden, newer.hidden, older.hidden] = [page.objects.length + starts.length > 0, !starts.length, !page.has_more];
  }

  return { element: h("div.stack", {}, none, list, h("div.row.even", {}, newer, older)), load };
}

function newKindForm(label, use) {
  const name = nameInput(), where = destinations("");
  return form(
    async () => (await use(name.value, where.value), (name.value = "")),
    field("A new kind", name),
    field("Where it goes", where),
    !known.bins.length && note("There is no bin yet. ", h("a", { href: "#setup" }, "Add one in Set-up"), "."),
    submit(label),
  );
}

async function label(object, name, goes_in) {
  const { settled } = await call(`objects/${object.number}/label`, { name, goes_in });
  if (name) toast(`Learned as ${name}${settled.length ? `, with ${count(settled.length, "look-alike")}` : ""}`);
}

/** One tap on a kind answers, unless nobody has said yet where that kind goes. */
function chips(object, names) {
  const ask = h("div", { hidden: true });
  const choose = (name) => {
    if (!known.open || ruleOf(name)) return label(object, name);
    const where = destinations("");
    ask.replaceChildren(form(() => label(object, name, where.value), field(`Where does ${name} go?`, where), submit("Save")));
    ask.hidden = false;
    where.focus();
  };
  return names.length > 0 && h("div.stack", {}, h("div.row", {}, names.map((name) => button(name, () => choose(name), ".chip"))), ask);
}

const otherKinds = (object, without) => [
  chips(object, known.kinds.map(({ kind }) => kind).filter((kind) => !without.includes(kind))),
  known.open && newKindForm("Save", (name, where) => label(object, name, where)),
];

const views = (object) => object.views.length > 1 &&
  h("div.row", {}, object.views.map((path) => thumb(path, `The ${path.split("/").pop()} view`)));

function question(object) {
  const place = h("div.map"), isUnsure = !object.kind;
  if (object.has_place) call(`map?mark=${object.number}`).then(({ svg }) => {
    if (svg) place.append(Object.assign(drawing(svg), { ariaLabel: "Where it lies on the map" }));
    place.hidden = !svg;
  }, () => (place.hidden = true));
  return h("li.card", {},
    h("div", {},
      h("h2", {}, isUnsure ? "What is this?" : `It left this ${object.kind}`),
      note(isUnsure ? "" : `${sentence(object.question)} `, timeText(object.time))),
    (object.picture || object.has_place) && h("div.pair", {},
      object.picture && h("img", { src: address(object.picture), alt: `Object ${object.number}` }), object.has_place && place),
    object.readings.map((text) => note(text)),
    object.can_label && chips(object, object.likeliest),
    object.can_label && fold("Something else", () => [views(object), otherKinds(object, object.likeliest)]),
    button("Dismiss", () => label(object, null)));
}

function entry(object) {
  const forget = () => call(`objects/${object.number}/delete`, {});
  return h("li.card.compact", {},
    h("div.entry", {}, thumb(object.picture, `Object ${object.number}`), h("div", {},
      h("h2", {}, object.kind ?? "Unknown"),
      h("p", {}, object.fate),
      note([object.is_lesson && "Taught", timeText(object.time)].filter((each) => each).join(" · ")))),
    object.can_label && fold("That was wrong", () => [
      views(object),
      h("p", {}, "What was it?"),
      otherKinds(object, [object.kind]),
      known.open && confirming("Delete its pictures", DELETED_TOO, forget),
    ]));
}

export function questions() {
  const list = objectList({ questions: "" }, question, empty("No questions. What the robot is unsure of will appear here."));
  return { element: list.element, update: onChange(list.load) };
}

export function history() {
  const list = objectList({}, entry, empty("Nothing yet. Each thing that the robot deals with will appear here."));
  return { element: list.element, update: onChange(list.load) };
}

function kindCard({ kind, lessons, goes_in, picture }) {
  const rename = (to) => call("kinds/rename", { name: kind, to });

  function change() {
    const where = destinations(goes_in, { onchange: handler(() => where.value && call("kinds", { name: kind, goes_in: where.value })) });
    const name = nameInput(kind), others = known.kinds.map((each) => [each.kind, each.kind]).filter(([each]) => each !== kind);
    const into = select([["", "Choose…"], ...others], "", { required: true });
    return [
      field("Where it goes", where),
      form(() => rename(name.value), field("Name", name), h("button", {}, "Rename")),
      others.length > 0 && form(() => rename(into.value), field("Merge it into", into), h("button", {}, "Merge")),
      confirming("Delete this kind", `Its pictures will be deleted. ${DELETED_TOO}`, () => call("kinds/delete", { name: kind })),
    ];
  }

  function gallery() {
    const list = objectList({ kind }, entry, empty("No lessons yet."));
    handler(list.load)();
    return [list.element];
  }

  const destination = goes_in === "leave" ? "is left" : goes_in ? `goes in ${goes_in}` : "has no bin yet";
  return h("li.card.compact", {},
    h("div.entry", {}, thumb(picture), h("div", {}, h("h2", {}, kind), note(`${count(lessons, "lesson")} · ${destination}`))),
    lessons > 0 && fold(known.open ? "Its pictures" : "Its lessons", gallery),
    known.open && fold("Change", change));
}

export function kinds() {
  const lesson = h("div"), list = h("ul.cards"), none = empty("It knows no kinds yet.");
  const teach = (name) => call("teach", { name });

  function lessonCard([names, , isSimulated]) {
    const teachNew = async (name, goes_in) => (await call("kinds", { name, goes_in }), teach(name));
    return card("Show it something",
      note(isSimulated
        ? "The simulator sets the thing down for you. Say what it is to be."
        : "Put one thing on the floor, about half a step ahead of the robot. Then say what it is. It will look, and put it away. Show each thing about three times."),
      names.length > 0 && h("div.row", {}, names.map((name) => button(name, () => teach(name), ".chip", { ariaLabel: `Teach ${name}` }))),
      known.open && newKindForm("Teach it", teachNew));
  }

  const reload = onChange(() => {
    sync(list, known.kinds, kindCard);
    none.hidden = known.kinds.length > 0;
    const shown = [known.kinds.map(({ kind }) => kind), known.bins, now.status.kind !== "real"];
    sync(lesson, now.status.connected ? [shown] : [], lessonCard);
  });

  async function update(status) {
    await reload(status);
    lesson.hidden = !status.connected;
    for (const each of lesson.querySelectorAll("button")) each.disabled = status.state !== "waiting";
  }

  none.hidden = true;
  return { element: h("div.columns", {}, lesson, h("div.stack", {}, none, list)), update };
}
