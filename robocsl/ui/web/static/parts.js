// Talking to the robot, and the parts that the screens share. Text is only ever set as text.

const key = new URLSearchParams(location.search).get("key");

export const address = (path) => `/api/${path}?key=${encodeURIComponent(key)}`;
export const sleep = (seconds) => new Promise((wake) => setTimeout(wake, 1000 * seconds));
export const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
export const sentence = (text) => text[0].toUpperCase() + text.slice(1) + (/[.?…]$/.test(text) ? "" : ".");

/** A GET, or with a body a POST. A failure throws an Error whose message is for the owner. */
export async function call(path, body, seconds = 10) {
  const response = await fetch(`/api/${path}`, {
    method: body ? "POST" : "GET",
    headers: { Authorization: `Bearer ${key}`, "Content-Type": "application/json" },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(1000 * seconds),
    priority: body ? "high" : "auto",
  }).catch(() => Promise.reject(new Error("The robot does not answer")));
  if (response.headers.get("Content-Type")?.startsWith("image/")) return response.blob();
  const answer = await response.json().catch(() => null);
  if (!response.ok) throw Object.assign(new Error(answer?.error ?? "That was refused"), { status: response.status });
  return answer;
}

/** An element. A key of `more` is a property if the element has one, and otherwise an attribute. */
export function h(name, more, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(more ?? {})) {
    if (key in element) element[key] = value;
    else element.setAttribute(key, value);
  }
  element.append(...children.flat().filter((child) => child));
  return element;
}

let toastTimer;
export function toast(text) {
  const element = document.getElementById("toast");
  element.textContent = sentence(text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (element.textContent = ""), 3000 + 50 * text.length);
}

/** A handler that reports its failure, and ignores a second tap meanwhile. */
export function handler(work) {
  let isBusy = false;
  return async (event) => {
    event?.preventDefault();
    if (isBusy) return;
    isBusy = true;
    try {
      await work();
    } catch (error) {
      toast(error.message);
    }
    isBusy = false;
  };
}

export const button = (text, work, style = "", more = {}) =>
  h(`button${style}`, { type: "button", onclick: handler(work), ...more }, text);
export const submit = (text) => h("button.primary", {}, text);
export const form = (work, ...children) => h("form", { onsubmit: handler(work) }, ...children);
export const field = (text, control) => (control.setAttribute("aria-label", text), h("label", {}, text, control));
export const nameInput = (value = "") => h("input", { value, required: true, maxLength: 100, autocomplete: "off", autocapitalize: "none" });
export const card = (title, ...children) => h("section.card", {}, h("h2", {}, title), ...children);
export const note = (...text) => h("p.soft", {}, ...text);
export const empty = (...text) => h("p.empty", {}, ...text);

export function select(choices, value, more) {
  const element = h("select", more, choices.map(([value, text]) => h("option", { value }, text)));
  if (choices.some(([each]) => each === value)) element.value = value;
  return element;
}

/** What is inside is made when it is opened. Nothing is modal, so the stop can always be reached. */
export function fold(title, make) {
  const inside = h("div.stack");
  const ontoggle = () => inside.replaceChildren(...(element.open ? make().flat().filter((each) => each) : []));
  const element = h("details", { ontoggle }, h("summary", {}, title), inside);
  return element;
}

/** A button that asks again before it does something that cannot be undone. */
export function confirming(text, warning, work) {
  const ask = () => {
    const keep = button("Keep", () => (element.replaceChildren(first), first.focus()));
    element.replaceChildren(h("p", {}, warning), h("div.row", {}, button("Delete for good", work, ".danger"), keep));
    keep.focus();
  };
  const first = button(text, ask, ".danger");
  const element = h("div.stack", {}, first);
  return element;
}

/** Show these items. An element whose item has not changed is kept, with its focus and its typing. */
export function sync(parent, items, make) {
  const old = new Map([...parent.children].map((element) => [element.item, element]));
  const wanted = items.map((each) => {
    const item = JSON.stringify(each);
    return old.get(item) ?? Object.assign(make(each), { item });
  });
  const hadFocus = parent.contains(document.activeElement);
  for (const element of [...parent.children]) if (!wanted.includes(element)) element.remove();
  wanted.forEach((element, at) => parent.children[at] === element || parent.insertBefore(element, parent.children[at] ?? null));
  if (hadFocus && !parent.contains(document.activeElement)) {
    parent.tabIndex = -1;
    parent.focus({ preventScroll: true });
  }
}

/** Do the work again and again, for as long as the element is on the page and can be seen. */
export async function repeat(element, seconds, work) {
  await sleep(0);
  while (element.isConnected) {
    if (!document.hidden) await work().catch(() => {}); // the banner tells of a lost connection
    await sleep(seconds);
  }
}

export function camera(name, ...controls) {
  const picture = h("img", { alt: `What the ${name} camera sees` });
  const caption = h("figcaption.sentence", {}, `${name} camera`);
  const element = h("figure.camera", {}, picture, caption, ...controls);
  repeat(element, 0.3, async () => {
    const frame = await call(`cameras/${name}`, undefined, 3);
    if (!frame) return;
    URL.revokeObjectURL(picture.src);
    picture.src = URL.createObjectURL(frame);
    caption.textContent = now.status.cameras[name] ?? `${name} camera`;
  });
  return element;
}

/** The server draws the map, and escapes every name in it. */
export const drawing = (svg) => new DOMParser().parseFromString(svg, "image/svg+xml").documentElement;

export const now = { status: null };
