// A flow as a row of its steps, each with what went in and what came out.

import { addressOf } from "./address.js";
import { badge, el, facts, having, meter } from "./dom.js";
import { brief, capital, comma, count, rate } from "./words.js";

export function steps(view) {
  return (view.flow ?? []).map((more, i) => step({ ...view.steps[i], ...more }, view));
}

function step(s, view) {
  const { read, done, skipped, reused, rejected, unprocessed } = s.records;
  const stopped = s.unattended && ["slicing", "running", "finishing"].includes(s.state);
  const link = (show, n) => n > 0 && having({ href: addressOf(view.batch, { tab: "records", step: s.job, show }) }, el("a", comma(n)));
  return having({ "data-key": s.batch }, el(s.bottleneck ? "li.step.bottleneck" : "li.step",
    el("div.name", having({ href: `#${s.batch}`, title: "Its lanes and settings" }, el("a", s.job)), badge(stopped ? "stopped" : s.state)),
    el("div.through",
      el("div", el("b", comma(read)), el("small", s.read_all || s.ended ? "in" : "in so far")),
      el("span.muted", "→"),
      el("div", el("b", comma(s.outputs ?? 0)), el("small", "out"))),
    meter(s.records, s.read_all),
    el("dl.facts", facts([
      ["Done", link("done", done - skipped)],
      ["Of those, reused", link("reused", reused)],
      ["Skipped", link("skipped", skipped)],
      ["Rejected", link("rejected", rejected)],
      ["Unprocessed", link("unprocessed", unprocessed)],
      ["Busy for", s.busy_ms > 0 && brief(s.busy_ms)],
      ["Rate", s.rate > 0 && `${rate(s.rate)}/s`],
    ])),
    !s.ended && s.phase !== s.state && el("small", capital(s.phase)),
    s.bottleneck && el("p.verdict", el("b", view.ended ? "Bottleneck" : "Bottleneck so far"), s.limit && `: held by ${s.limit}`)));
}

// flowFigures are a flow's own, which are no sums of its steps' counts.
export function flowFigures({ steps: all, records, outputs = 0, read_all: readAll, ended }) {
  const complete = all.filter((s) => ["succeeded", "partial"].includes(s.state)).length;
  return [
    ["Steps done", comma(complete), `of ${all.length}`],
    ["Input", comma(all[0].records.read), readAll ? "records" : ended ? "records read; the rest was not" : "records so far"],
    ["Output", comma(outputs), `from ${all.at(-1).job}`],
    ["Rejected", comma(records.rejected), `in ${count(all.filter((s) => s.records.rejected > 0).length, "step")}`],
  ];
}

export const flowMeter = (all) => el("div.meters", all.map((s) => meter(s.records)));
