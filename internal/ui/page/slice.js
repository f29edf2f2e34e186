// One slice and its attempts, opened from the highway or by its number.

import { addressOf, choose, chosen } from "./address.js";
import { ask, batchPath, keptFresh, versionOf } from "./api.js";
import { $, badge, el, fill, folded, having } from "./dom.js";
import { brief, comma, count, date, sentence } from "./words.js";

let view;

const follow = keptFresh(load, (error) => fill($("slice"), el("p.empty", sentence(error.message))));

export const openSlice = (n) => choose({ slice: String(n) });

export function showSlice(latest) {
  view = latest;
  const n = chosen("slice");
  $("slice-box").hidden = n === "";
  return follow(n && `${batchPath(view.batch)}/slices/${encodeURIComponent(n)}`, versionOf(view) + JSON.stringify(view.highway.counts));
}

async function load({ question, isWanted }) {
  const s = await ask(question);
  if (!isWanted()) return;
  const records = having({ href: addressOf(view.batch, { tab: "records", only: s.n }) }, el("a", `See its ${count(s.records, "record")}`));
  fill($("slice"),
    el("p", el("b", `Slice ${s.n} `), badge(s.state), el("span.muted", ` ${comma(s.done)} done, ${comma(s.rejected)} rejected · `), records),
    (s.attempts ?? []).map(attempt));
}

function attempt({ n, lane, started, ended, outcome = "running", error }) {
  const about = [outcome, ended && `after ${brief(ended - started)}`, lane && `in lane ${lane}`].filter(Boolean).join(" ");
  return el("div.entry", el("div", `Attempt ${n}`), el("div", about, el("small", ` · began ${date(started)}`), error && folded("pre.failure", error)));
}

$("ask-slice").addEventListener("submit", (event) => {
  event.preventDefault();
  openSlice($("ask-slice").elements.slice.value.trim());
});
$("close-slice").addEventListener("click", () => openSlice(""));

const KEYS = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1, Enter: 0, " ": 0 };

$("highway").addEventListener("keydown", (event) => {
  if (event.key === "Escape") openSlice("");
  if (!(event.key in KEYS)) return;
  event.preventDefault();
  const open = Number.parseInt(chosen("slice"));
  openSlice(Number.isNaN(open) ? 0 : Math.min(Math.max(open + KEYS[event.key], 0), view.slices.total - 1));
});
