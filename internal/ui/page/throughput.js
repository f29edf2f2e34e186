import { el } from "./dom.js";
import { newPlot } from "./plot.js";
import { clock, rate } from "./words.js";

const HEIGHT = 92;
const TOP = 12;

export function drawThroughput(canvas, view, pointer) {
  const { rates, rising = Infinity } = view.throughput;
  const plot = newPlot(canvas, view, HEIGHT);
  const { pen } = plot;
  const most = roundUp(Math.max(...rates));
  const yOf = (value) => HEIGHT - (value / most) * (HEIGHT - TOP);
  for (const value of [0, most / 2, most]) {
    plot.label(value.toLocaleString("en-US", { notation: "compact", maximumSignificantDigits: 3 }), Math.min(yOf(value), HEIGHT - 4));
    plot.use("line");
    pen.fillRect(plot.left, Math.round(yOf(value)), plot.right - plot.left, 1);
  }

  const width = (plot.right - plot.left) / rates.length;
  const xOf = (i) => plot.left + i * width;
  const short = (i) => plot.timeAt(xOf(i + 1)) > rising;
  const pointed = pointer ? Math.floor((pointer.x - plot.left) / width) : -1;
  rates.forEach((value, i) => {
    plot.use(i === pointed ? "link" : short(i) ? "running" : "committed");
    pen.fillRect(xOf(i), yOf(value), width * 0.82, HEIGHT - yOf(value));
  });
  if (!(pointed in rates)) return { plot };
  const when = el("div.muted", clock(plot.timeAt(pointer.x)), short(pointed) && " · running attempts will add to it");
  return { plot, tip: [el("b", `${rate(rates[pointed])} records a second`), when] };
}

// roundUp returns a top for the scale whose half is also a round number.
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value || 1));
  return power * [1, 1.2, 1.6, 2, 3, 4, 5, 6, 8, 10].find((n) => n * power >= value);
}
