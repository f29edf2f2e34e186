// One record, with what went in beside what came out. The tab of records and a trace both show it so.

import { badge, batchLink, el, folded, having } from "./dom.js";
import { comma, count, date } from "./words.js";

const GLANCED_CELLS = 6;
const GLANCED_OUTPUTS = 3;

// record takes the ID of the batch that it is shown in, and what to put at its head.
export function record(r, batch, place) {
  return having({ "data-key": `${r.step} ${r.record}` }, el("div.record",
    el("div.head", place, r.step && el("small", `in ${r.step}`), el("div", badge(r.reused ? "reused" : r.outcome), r.in_doubt && [" ", badge("in doubt")])),
    el("div.input", el("h3", "Input"), r.input_cells ? cells(r.input_cells) : el("p.empty", "Not available")),
    el("div.output", el("h3", "Output"), explain(r, batch), outputs(r))));
}

function cells(all) {
  const list = (some) => el("dl.cells", some.map(({ name, value }) => [name && el("dt", name), el(name ? "dd" : "dd.whole", folded("pre", value, value.trimEnd()))]));
  const rest = all.slice(GLANCED_CELLS);
  return el("div.value", list(all.slice(0, GLANCED_CELLS)), rest.length > 0 && el("details", el("summary", count(rest.length, "more field")), list(rest)));
}

const PAIRINGS = {
  position: "Matched by position: the job took several records in one call.",
  call: "These are of all the records in its call.",
};

function outputs({ output_cells: all = [], more_outputs: more = 0, paired }) {
  const rest = all.slice(GLANCED_OUTPUTS);
  return [
    all.slice(0, GLANCED_OUTPUTS).map(cells),
    rest.length > 0 && el("details", el("summary", count(rest.length + more, "more output")), rest.map(cells)),
    all.length > 0 && more > 0 && el("small", `Only the first ${all.length} of ${comma(all.length + more)} outputs can be shown.`),
    all.length === 0 && more > 0 && el("p.empty", `${count(more, "output")}, not available`),
    all.length > 0 && paired && el("small", PAIRINGS[paired]),
  ];
}

const NO_OUTPUT = {
  call: "The outputs of its call are shown with that call's first record.",
  unknown: "An earlier release began this batch, so its outputs can only be downloaded.",
};

function explain(r, batch) {
  const elsewhere = r.done_by && r.done_by !== batch && !(r.step && r.outcome === "done" && !r.reused) && batchLink(r.done_by);
  const note = (...text) => el("p.muted", text);
  return [
    r.reason && el(r.outcome === "rejected" ? "div.reason" : "div", folded("div", r.reason)),
    r.in_doubt && el("p.reason", "A call for it may have acted without reporting back. Look it up downstream."),
    r.reused && note("No call was made: it has the result of an equal record", elsewhere && [" in ", elsewhere], "."),
    !r.reused && elsewhere && note(r.outcome === "skipped" ? "Skipped, as the job has done it before, in " : "The job has done it in ", elsewhere, "."),
    r.outcome === "skipped" && !elsewhere && note(r.done_by && !r.reused ? "Skipped, as an earlier record of this batch has the same ID." : "The job found that it needs no work."),
    r.outcome === "done" && !r.outputs && !r.more_outputs && note(NO_OUTPUT[r.paired] ?? "No output of its own."),
    r.outcome === "unprocessed" && !r.reason && note("No outcome yet."),
  ];
}

// story is the rest of what is known of it, as pairs for a list of facts.
export function story(r) {
  return [
    ["ID", r.id],
    ...Object.entries(r.amounts ?? {}).map(([column, value]) => ["Amount", `${column} = ${value}`]),
    ["When", r.at && date(r.at)],
    ["Code", r.code],
    ["Attempts", r.attempts > 0 && [comma(r.attempts), r.in_doubt && ", and a call that is in doubt"]],
    ...(r.errors ?? []).map(({ at, error }) => [date(at), folded("pre.failure", error)]),
    ["Text", r.raw && folded("pre.muted", r.raw)],
  ];
}
