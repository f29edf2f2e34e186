// The address says what is shown: "#BATCH?CHOICES", or "#?CHOICES" for the list. So a reload or a bookmark loses no choice.

import { refresh } from "./api.js";

const parts = () => location.hash.slice(1).split(/\?(.*)/);

export const batchID = () => parts()[0];
export const choices = () => new URLSearchParams(parts()[1] ?? "");
export const chosen = (name) => choices().get(name) ?? "";
export const addressOf = (id, query) => `#${id}?${new URLSearchParams(query)}`.replace(/\?$/, "");

function changed(changes) {
  const query = choices();
  for (const [name, value] of Object.entries(changes)) {
    if (value === "") query.delete(name);
    else query.set(name, value);
  }
  return addressOf(batchID(), query);
}

// choose changes some choices. An empty one is taken back.
export function choose(changes) {
  history.replaceState(history.state, "", changed(changes));
  return refresh();
}

// visit is choose for a change that the browser's Back button should undo.
export function visit(changes) {
  location.hash = changed(changes);
}

const TYPING = 250;

// keepTyped makes a search field a choice, once typing stops.
export function keepTyped(field, name, others = {}) {
  let timer;
  const restore = () => (field.value = chosen(name));
  field.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => choose({ ...others, [name]: field.value }), TYPING);
  });
  addEventListener("hashchange", restore);
  restore();
}
