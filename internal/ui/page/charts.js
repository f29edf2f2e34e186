// The two charts share one window of time, which the buttons or a drag choose.

import { refresh } from "./api.js";
import { $, el, fill } from "./dom.js";
import { KINDS, drawHighway } from "./highway.js";
import { openSlice } from "./slice.js";
import { drawThroughput } from "./throughput.js";
import { brief, comma, count } from "./words.js";

// The server merges attempts that are narrower than a column.
const COLUMN = 4;
const LEAST_DRAG = 6;

const charts = [
  { canvas: $("highway"), draw: drawHighway },
  { canvas: $("throughput"), draw: drawThroughput },
];

let view;
let range = "all"; // a button's name, or {from, to}
let pointer = null; // {chart, x, y, dragFrom}

export function chartQuery() {
  const width = Math.min(document.body.clientWidth, 1240);
  const zoom = { all: {}, round: { from: view?.round_started }, minute: { last: 60000 } }[range] ?? range;
  return new URLSearchParams({ columns: Math.ceil(width / COLUMN), ...zoom });
}

export function resetCharts() {
  view = pointer = null;
  range = "all";
  $("tip").hidden = true;
}

export function showCharts(latest) {
  view = latest;
  const empty = view.highway.rows.length === 0;
  $("charts").hidden = $("ranges").hidden = $("ask-slice").hidden = empty;
  $("no-attempts").hidden = !empty;
  for (const button of $("ranges").children) {
    button.ariaPressed = button.dataset.range === range;
    button.hidden = button.dataset.range === "round" && view.round === 1;
  }
  fill($("highway-note"), view.backlog ? `reading ${count(view.backlog, "more slice")}…`
    : view.typical_ms > 0 && `a typical attempt takes ${brief(view.typical_ms)} · click a bar, or drag to zoom`);
  fill($("legend"), Object.entries(KINDS).filter(([kind]) => view.highway.counts[kind]).map(([kind, label]) => {
    const swatch = el("i");
    swatch.style.background = `var(--${kind})`;
    return el("li", swatch, label, " ", el("b", comma(view.highway.counts[kind])));
  }));
  draw();
}

function draw() {
  if (!view || !$("charts").checkVisibility()) return;
  let tip = null;
  for (const chart of charts) {
    const dragging = pointer?.dragFrom !== undefined;
    const drawn = chart.draw(chart.canvas, view, pointer?.chart === chart && !dragging ? pointer : null);
    chart.plot = drawn.plot;
    chart.barAt = drawn.barAt;
    tip ??= drawn.tip;
    if (dragging) chart.plot.shade(pointer.dragFrom, pointer.x);
  }
  showTip(tip);
}

function showTip(contents) {
  const tip = $("tip");
  tip.hidden = !contents;
  if (!contents) return;
  fill(tip, contents);
  const { left, top } = pointer.chart.canvas.getBoundingClientRect();
  const below = top + pointer.y + 18;
  tip.style.left = `${Math.max(Math.min(left + pointer.x + 12, document.body.clientWidth - tip.offsetWidth - 8), 8)}px`;
  tip.style.top = `${below + tip.offsetHeight < innerHeight ? below : below - tip.offsetHeight - 30}px`;
}

function choose(next) {
  range = next;
  refresh();
}

for (const chart of charts) {
  const on = (type, handle) => chart.canvas.addEventListener(type, (event) => {
    handle({ chart, x: event.offsetX, y: event.offsetY }, event);
    draw();
  });
  on("pointermove", (at) => (pointer = { ...at, dragFrom: pointer?.dragFrom }));
  on("pointerleave", () => (pointer = null));
  on("pointerdown", (at, event) => {
    if (event.button !== 0) return;
    chart.canvas.setPointerCapture(event.pointerId);
    pointer = { ...at, dragFrom: at.x };
  });
  on("pointerup", (at) => {
    if (Math.abs(at.x - pointer?.dragFrom) >= LEAST_DRAG) {
      const ends = [pointer.dragFrom, at.x].map(chart.plot.timeAt);
      choose({ from: Math.floor(Math.min(...ends)), to: Math.ceil(Math.max(...ends)) });
    } else if (pointer?.dragFrom !== undefined) {
      const bar = chart.barAt?.(at);
      if (bar) openSlice(bar.slice);
    }
    pointer = at;
  });
  on("dblclick", () => choose("all"));
}
for (const button of $("ranges").children) button.addEventListener("click", () => choose(button.dataset.range));
addEventListener("resize", draw);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
