// The tab of records: a page of them at a time, by outcome and by words.

import { choose, chosen, keepTyped } from "./address.js";
import { ask, batchPath, keptFresh, versionOf } from "./api.js";
import { $, el, fill, having, onPress } from "./dom.js";
import { Pager } from "./pager.js";
import { record } from "./record.js";
import { lineButton } from "./trace.js";
import { capital, comma, count, sentence } from "./words.js";

const ON_PAGE = 25;

let batch; // the one that is shown, or the step of it
let filter; // what the pages are of

const pager = new Pager($("record-pages"), $("records-tab"));
const follow = keptFresh(load, (error) => show([], sentence(error.message)));

// showRecords takes false while the tab is closed.
export function showRecords(view) {
  if (!view) return follow("");
  batch = view.steps?.find((step) => step.job === chosen("step")) ?? view.steps?.[0] ?? view;
  const button = (name, value, pressed, ...label) => having({ [`data-${name}`]: value, "data-key": value, "aria-pressed": pressed }, el("button", label));
  $("record-steps").hidden = !view.steps;
  fill($("record-steps"), view.steps?.map((step) => button("step", step.job, step === batch, step.job)));
  fill($("outcomes"), selections(batch.records).map(([value, label, n]) => button("show", value, value === chosen("show"), label, " ", el("b", comma(n)))));
  fill($("one-slice"), chosen("only") && [`Only slice ${chosen("only")} `, having({ "data-whole": "" }, el("button.link", "Show all slices"))]);

  const query = new URLSearchParams({ show: chosen("show"), search: chosen("search"), ...(chosen("only") && { only: chosen("only") }) });
  const picked = `${batchPath(batch.batch)}/records?${query}`;
  if (picked !== filter) {
    filter = picked;
    pager.beginAt({ slice: chosen("only") || 0, index: 0 });
    show([], "Reading…");
  }
  return follow(`${filter}&${new URLSearchParams(pager.start)}`, versionOf(view));
}

function selections({ read, done, skipped, reused, rejected, unprocessed, waiting = 0, in_doubt: inDoubt }) {
  return [
    ["", "All", read], ["done", "Done", done - skipped], ["reused", "Reused", reused], ["skipped", "Skipped", skipped], ["rejected", "Rejected", rejected],
    ["unprocessed", "Unprocessed", unprocessed], ["waiting", "Awaiting an answer", waiting], ["doubt", "In doubt", inDoubt],
  ].filter(([value, , n]) => n > 0 || value === "" || value === chosen("show"));
}

// The server searches only for a moment at a time, and says where to go on.
async function load({ isNew, isWanted }) {
  const found = [];
  let page = { next: pager.start };
  $("record-pages").ariaBusy = isNew;
  while (page.next && found.length < ON_PAGE) {
    page = await ask(`${filter}&${new URLSearchParams(page.next)}`);
    if (!isWanted()) return;
    found.push(...page.records);
    if (isNew && page.next) show(found, `Searched ${comma(page.searched)} of ${count(batch.records.read, "record")}…`);
  }
  pager.next = page.next;
  const missing = [page.no_input && `Inputs are missing: ${page.no_input}.`, page.no_output && `Outputs are missing: ${page.no_output}.`];
  show(found, found.length === 0 ? "No record matches." : missing.filter(Boolean).map(capital).join(" "));
  const only = !pager.next && pager.number === 1;
  fill($("record-pages"), only ? found.length > 0 && el("span", count(found.length, "record")) : pager.buttons(`Page ${comma(pager.number)}`));
  $("record-pages").ariaBusy = false;
}

function show(found, note) {
  fill($("records"), note && el("p.empty", note), found.map((r) => record(r, batch.batch, lineButton(r))));
  fill($("record-pages"));
}

keepTyped($("record-search"), "search");
onPress($("record-steps"), "step", (step) => choose({ step, only: "" }));
onPress($("outcomes"), "show", (value) => choose({ show: value }));
onPress($("one-slice"), "whole", () => choose({ only: "" }));
