// The buttons under a page of many, and the way back through the pages that were shown.

import { refresh } from "./api.js";
import { el, having, onPress } from "./dom.js";

export class Pager {
  #starts = []; // where this page and those before it start
  next; // where the page after this one starts, if there is one

  // bar holds the buttons, and is marked busy while a page loads. tab is scrolled to at each turn.
  constructor(bar, tab) {
    onPress(bar, "turn", (turn, button) => {
      if (button.ariaDisabled === "true" || bar.ariaBusy === "true") return;
      bar.ariaBusy = true;
      this.#starts = turn === "on" ? [...this.#starts, this.next] : this.#starts.slice(0, -1);
      tab.scrollIntoView({ block: "start" });
      refresh();
    });
  }

  get start() {
    return this.#starts.at(-1);
  }

  get number() {
    return this.#starts.length;
  }

  beginAt(start) {
    this.#starts = [start];
  }

  buttons(place) {
    const turn = (name, label, works) => having({ "data-turn": name, "aria-disabled": !works }, el("button", label));
    return [el("span", place), turn("back", "Previous", this.number > 1), turn("on", "Next", Boolean(this.next))];
  }
}
