// Every string reaches the page through el or fill, as a text node.

export const $ = (id) => document.getElementById(id);

// el("td.number", ...) makes an element with its classes. Children that are null, false or "" are left out.
export function el(spec, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  node.append(...nodes(children));
  return node;
}

// having gives an element attributes. With data-key, fill knows it again when others come before it.
export function having(attributes, node) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

// fill changes only what differs, so that the focus, a selection, an open fold and a scrolled list survive a refresh.
export function fill(parent, ...children) {
  const focused = document.activeElement;
  patchChildren(parent, el("div", ...children));
  if (focused !== document.activeElement && focused.isConnected) focused.focus({ preventScroll: true }); // it was moved
}

function patchChildren(parent, fresh) {
  const name = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;
  const old = new Map();
  for (const node of parent.childNodes) old.set(name(node), [...(old.get(name(node)) ?? []), node]);
  const wanted = [...fresh.childNodes].map((node) => {
    const kept = old.get(name(node))?.shift();
    return kept ? patch(kept, node) : node;
  });
  for (const left of [...old.values()].flat()) left.remove();
  wanted.forEach((node, i) => node === parent.childNodes[i] || parent.insertBefore(node, parent.childNodes[i] ?? null));
}

function patch(node, fresh) {
  if (node instanceof Text) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return node;
  }
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue;
    if (name === "style") node.style.cssText = fresh.style.cssText; // the page's policy refuses it as an attribute
    else if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  patchChildren(node, fresh);
  return node;
}

function nodes(children) {
  return children.flat(Infinity).filter(Boolean).map((child) => (child instanceof Node ? child : visible(child)));
}

// visible spells out the characters that would hide or reorder the text around them.
function visible(text) {
  return text.replace(/(?![\n\t]|\r\n)[\p{Cc}\p{Bidi_Control}]/gu, (c) => "\\u" + c.charCodeAt(0).toString(16).padStart(4, "0"));
}

// prose sets the commands that advice quotes as code.
export const prose = (text) => text.split("`").map((part, i) => (i % 2 ? el("code", part) : part));

export const badge = (state) => el(`span.state.${state.replaceAll(" ", "-")}`, state);
export const batchLink = (id) => having({ href: `#${id}` }, el("a", id));
export const facts = (pairs) => pairs.filter((pair) => pair?.[1]).map(([name, value]) => [el("dt", name), el("dd", value)]);

const GLANCE = 300;

// folded shows the start of a text, and the whole of it on request if there is more.
export function folded(spec, text, start = text.trimEnd().split("\n", 1)[0]) {
  const glance = start.length > GLANCE ? `${start.slice(0, GLANCE)}…` : start;
  return [el(spec, glance), glance !== text.trimEnd() && el("details", el("summary", "Full text"), el("pre", text))];
}

// meter leaves its end open unless all of the input has been read.
export function meter({ read, done, rejected }, readAll = true) {
  const part = (name, n) => {
    const node = el(`i.${name}`);
    node.style.width = `${((readAll ? 100 : 70) * n) / read}%`;
    return n > 0 && node;
  };
  return el(readAll ? "div.meter" : "div.meter.open", part("done", done), part("rejected", rejected));
}

// say shows a message in one of the page's alerts, or hides it.
export function say(alert, message) {
  fill(alert, message);
  alert.hidden = !message;
}

// onPress handles the buttons within parent that have the attribute data-NAME, whenever they were made.
export function onPress(parent, name, handle) {
  parent.addEventListener("click", (event) => {
    const button = event.target.closest(`[data-${name}]`);
    if (button) handle(button.dataset[name], button, event);
  });
}
