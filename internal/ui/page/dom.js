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

const filled = new WeakMap();

// fill leaves alone what has not changed, so that a selection or an open fold survives a refresh.
export function fill(parent, ...children) {
  const fresh = el("div", ...children);
  if (filled.get(parent)?.isEqualNode(fresh)) return;
  filled.set(parent, fresh.cloneNode(true));
  parent.replaceChildren(...fresh.childNodes);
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

export const badge = (state) => el(`span.state.${state}`, state);

export function meter({ read, done, rejected }) {
  const part = (name, n) => {
    const node = el(`i.${name}`);
    node.style.width = `${(100 * n) / read}%`;
    return n > 0 && node;
  };
  return el("div.meter", part("done", done), part("rejected", rejected));
}

// say shows a message in one of the page's alerts, or hides it.
export function say(id, message) {
  fill($(id), message);
  $(id).hidden = !message;
}
