import { chosen } from "./address.js";
import { el } from "./dom.js";
import { newPlot } from "./plot.js";
import { brief, clock, count } from "./words.js";

// The kinds of bar, in the order of drawing: the later ones stay visible where bars overlap.
export const KINDS = {
  committed: "Done",
  continued: "To be continued",
  running: "Running",
  retried: "Done on a retry",
  straggler: "Straggler",
  lost: "Timed out or lost",
  failed: "With an error",
};

const HALVES = { retried: 0, straggler: 0, lost: 1, failed: 1 };
const FREQUENT = 50;
const LEAST_BAR = 2;
const LEAST_LABEL = 14;

export function drawHighway(canvas, view, pointer) {
  const { rows, bars, counts } = view.highway;
  const pitch = Math.min(Math.max(Math.floor(300 / rows.length), 10), 28);
  const thickness = pitch - (pitch > 16 ? 6 : 2);
  const plot = newPlot(canvas, view, rows.length * pitch);
  const { pen } = plot;
  const every = Math.ceil(LEAST_LABEL / pitch);
  rows.forEach((name, row) => {
    if (row % every === 0) plot.label(name, Math.max((row + 0.5) * pitch, 6));
    plot.use("muted", 0.07);
    pen.fillRect(plot.left, row * pitch + (pitch - thickness) / 2, plot.right - plot.left, thickness);
  });

  // Among merged bars, a frequent kind keeps to half the row, or one failure in every column would hide all else.
  const crowded = new Set(bars.filter((bar) => bar.count > 1 && bar.kind === "committed").map((bar) => bar.row));
  const boxOf = (bar) => {
    const [start, end] = [plot.xOf(bar.from), plot.xOf(bar.to)];
    const width = Math.max(end - start - 1, LEAST_BAR);
    const top = bar.row * pitch + (pitch - thickness) / 2;
    const halved = crowded.has(bar.row) && bar.kind in HALVES && counts[bar.kind] > FREQUENT;
    const [y, height] = halved ? [top + (HALVES[bar.kind] * thickness) / 2, thickness / 2] : [top, thickness];
    return { bar, x: Math.min(start, plot.right - width), y, width, height };
  };
  const boxes = Object.keys(KINDS).flatMap((kind) => bars.filter((bar) => bar.kind === kind).map(boxOf));
  const path = ({ x, y, width, height }) => {
    pen.beginPath();
    pen.roundRect(x, y, width, height, width > 6 && height > 6 ? 2 : 0);
  };
  let kind;
  for (const box of boxes) {
    if (box.bar.kind !== kind) plot.use((kind = box.bar.kind));
    path(box);
    pen.fill();
  }

  const barAt = (at) => boxes.findLast(({ bar, x, width }) => bar.row === Math.floor(at.y / pitch) && at.x >= x - 1 && at.x <= x + width + 1)?.bar;
  const hit = pointer && barAt(pointer);
  // All attempts at the slice that is pointed at are outlined, or else those of the one that is open.
  const outlined = hit ? hit.count === 1 && hit.slice : Number.parseInt(chosen("slice"));
  plot.use("text");
  pen.lineWidth = 1.5;
  for (const box of boxes) {
    if (box.bar === hit || (box.bar.count === 1 && box.bar.slice === outlined)) {
      path(box);
      pen.stroke();
    }
  }
  return { plot, barAt, tip: hit && describe(hit, rows[hit.row]) };
}

function describe(bar, row) {
  const single = bar.count === 1;
  const outcome = bar.outcome ?? (bar.kind === "lost" ? "its process has ended" : "running");
  return [
    el("b", single ? `Slice ${bar.slice}, attempt ${bar.attempt}: ${outcome}` : `${count(bar.count, "attempt")}: ${KINDS[bar.kind].toLowerCase()}`),
    el("div.muted", `${row} · ${brief(bar.to - bar.from)} from ${clock(bar.from)}`, !single && " · drag to zoom"),
    bar.error && el("pre", bar.error),
  ];
}
