import { stopwatch } from "./words.js";

const LEFT = 66;
const AXIS = 22;
const TICK_ROOM = 80;
const STEPS = [1, 2, 5, 10, 20, 50, 100, 200, 500]
  .concat([1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400].map((s) => s * 1000));

// newPlot clears a canvas and draws its time axis, which counts from the batch's first attempt.
export function newPlot(canvas, view, height) {
  const right = canvas.clientWidth;
  canvas.style.height = `${height + AXIS}px`;
  canvas.width = Math.round(right * devicePixelRatio);
  canvas.height = Math.round((height + AXIS) * devicePixelRatio);
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const style = getComputedStyle(canvas);
  pen.font = `11.5px ${style.fontFamily}`;
  pen.textBaseline = "middle";

  const { from, to } = view.window;
  const scale = (right - LEFT) / (to - from);
  const inside = (x) => Math.min(Math.max(x, LEFT), right);
  const plot = {
    pen,
    left: LEFT,
    right,
    xOf: (time) => inside(LEFT + (time - from) * scale),
    timeAt: (x) => from + (inside(x) - LEFT) / scale,
    use(colour, alpha = 1) {
      pen.fillStyle = pen.strokeStyle = style.getPropertyValue(`--${colour}`);
      pen.globalAlpha = alpha;
    },
    label(text, y) {
      plot.use("muted");
      pen.textAlign = "right";
      pen.fillText(text, LEFT - 10, y, LEFT - 10);
    },
    shade(x1, x2) {
      plot.use("busy", 0.2);
      pen.fillRect(inside(x1), 0, inside(x2) - inside(x1), height);
    },
  };

  const least = TICK_ROOM / scale;
  const step = STEPS.find((s) => s >= least) ?? Math.ceil(least / STEPS.at(-1)) * STEPS.at(-1);
  pen.textAlign = "center";
  for (let t = Math.ceil((from - view.origin) / step) * step; t <= to - view.origin; t += step) {
    const x = Math.round(plot.xOf(view.origin + t));
    const text = stopwatch(t, step);
    plot.use("line");
    pen.fillRect(x, 0, 1, height + 4);
    plot.use("muted");
    pen.fillText(text, Math.min(x, right - pen.measureText(text).width / 2), height + 14);
  }
  return plot;
}
