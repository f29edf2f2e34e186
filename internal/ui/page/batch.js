import { addressOf } from "./address.js";
import { batchPath } from "./api.js";
import { showCharts } from "./charts.js";
import { $, badge, batchLink, el, facts, fill, folded, having, meter } from "./dom.js";
import { figures } from "./figures.js";
import { flowMeter, steps } from "./flow.js";
import { reconciliation } from "./money.js";
import { showNotice } from "./notice.js";
import { showSlice } from "./slice.js";
import { amount, baseName, brief, capital, comma, count, date, decimal } from "./words.js";

export function showBatch(view) {
  fill($("id"), view.batch);
  fill($("state"), badge(view.shown));
  fill($("phase"), view.part_of && ["A step of ", batchLink(view.part_of), " · "], subtitle(view));
  showNotice(view);
  fill($("figures"), figures(view).map(([name, value, note]) => el("div", el("dt", name), el("dd", value, el("small", note)))));
  fill($("progress"), view.steps ? flowMeter(view.steps) : meter(view.records, view.read_all));
  showCard("doubts", doubts(view));
  showCard("steps", steps(view));
  showCard("answers", answers(view));
  $("charts").parentElement.hidden = Boolean(view.steps); // a flow has no slices of its own
  showCharts(view);
  showSlice(view);
  showErrors(view);
  showCard("sums", view.staged ? [] : reconciliation(view));
  showCard("saved", saved(view));
  showCard("totals", facts(totals(view)));
  showCard("files", facts(downloads(view)));
  showCard("history", facts((view.history ?? []).toReversed().map(({ at, by, did, why }) =>
    [date(at), [el("code", did), by && el("small", `by ${by}`), why && el("small", why)]])));
  showCard("details", facts(details(view)));
}

function showCard(id, contents) {
  fill($(id), contents);
  $(id).parentElement.hidden = contents.length === 0;
}

function subtitle(view) {
  const phase = view.phase !== view.state && view.phase !== "ended" && capital(view.phase);
  return [view.input && baseName(view.input), `started ${date(view.started)}`, view.round > 1 && `round ${view.round}`, phase]
    .filter(Boolean).join(" · ");
}

// recordsLink leads to some of the records of a batch, or of one of its steps.
const recordsLink = (view, part, show, label) =>
  having({ href: addressOf(view.batch, { tab: "records", ...(view.steps && { step: part.job }), show }) }, el("a", label));

function doubts(view) {
  return (view.steps ?? [view]).filter((part) => part.records.in_doubt > 0).map((part) => el("p",
    `A call may have acted without reporting back, for ${count(part.records.in_doubt, "record")}${view.steps ? ` in ${part.job}` : ""}. `,
    "Those that are done have been called again since. Unless the downstream knows repeats by their ID, look them all up there. ", recordsLink(view, part, "doubt", "See which")));
}

function answers(view) {
  const { tokens = [], now } = view;
  if (tokens.length === 0 || !view.records.waiting) return [];
  const asksAgain = (token) => {
    const wait = new Date(token.next_look) - now;
    if (view.shown !== "running") return "asks again once the batch goes on";
    return wait > 0 ? `asks again in ${brief(wait)}` : "asks again now";
  };
  return [
    tokens.map((token) => el("div.entry",
      el("div", count(token.records, "record")),
      el("div", folded("pre", token.token), el("small", token.step && `in ${token.step} · `, `from line ${comma(token.line)} · handed over ${date(token.since)} · ${asksAgain(token)}`)))),
    (view.steps ?? [view]).filter((part) => part.records.waiting > 0).map((part) =>
      el("p", recordsLink(view, part, "waiting", `See the ${count(part.records.waiting, "record")}${view.steps ? ` in ${part.job}` : ""}`))),
  ];
}

function saved({ saved: { records = 0, totals: all = {} } = {}, records: { done }, steps: isFlow }) {
  if (records === 0) return [];
  const spared = Object.entries(all).map(([name, sum]) => [name, `about ${amount(sum, 0)}`]);
  return [
    el("p", el("b", count(records, "record")), isFlow ? " needed no call, over all steps." : ` of the ${comma(done)} done needed no call.`),
    spared.length > 0 && [el("dl.facts.amounts", facts(spared)), el("small", "At the average of the records that were called.")],
  ];
}

function showErrors({ errors = [], error_kinds: causes, backlog }) {
  fill($("errors-note"), causes > errors.length ? `the latest ${errors.length} of ${count(causes, "cause")}` : causes > 1 && `${causes} causes, the latest first`);
  fill($("errors"), errors.length === 0 && el("p.empty", backlog ? "None so far." : "No call has failed."), errors.map(({ count: n, cause, slices, first, latest }) =>
    having({ "data-key": `${first.step} ${first.slice} ${first.attempt} ${first.at}` }, el("div.entry",
      el("div", el("b", `${comma(n)} ×`), el("div", latest.outcome)),
      el("div",
        folded("pre", latest.error, cause),
        el("small", n > 1 && "last on ", date(latest.at), latest.step && ` · in ${latest.step}`, slices.length > 1 ? " · slices such as " : " · slice ", slices.join(", ")))))));
}

function totals({ totals: all = {}, controls: { budget = {} } }) {
  const places = Math.max(0, ...Object.values(all).map((sum) => sum.split(".")[1]?.length ?? 0));
  return Object.keys({ ...all, ...budget }).map((name) =>
    [name, [amount(all[name] ?? "0", places), name in budget && el("small", `of a budget of ${decimal(budget[name])}`)]]);
}

function downloads({ batch, files, closed, read_all: readAll, records }) {
  const ofRest = closed ? "Run these, or retry the batch: unless the job has once, doing both handles them twice." : "This batch will still handle these.";
  const notes = { rejects: `All ${comma(records.rejected)}${closed ? "" : " so far"}.`, unprocessed: readAll ? ofRest : "Not all that is left: the batch has read only a part of its input." };
  return ["output", "rejects", "unprocessed"].map((kind) => {
    const links = files.filter((name) => name.startsWith(kind)).map((name) =>
      having({ href: `api/${batchPath(batch)}/files/${name}`, download: "" }, el("a", name.endsWith(".csv") ? "CSV" : "JSON Lines")));
    return links.length > 0 && [capital(kind), [links, el("small", notes[kind] ?? (closed ? "" : "So far."))]];
  });
}

// code names the versions of the job, or of each step, with the records that each has done if there were several.
function code(view) {
  const parts = view.flow?.map((more, i) => ({ ...view.steps[i], ...more })) ?? [view];
  return parts.map(({ job, ran = [], versions }) => [view.flow ? `Code of ${job}` : "Code",
    ran.length > 0 && ran.map((version) => el("div", version, versions && el("small", `did ${count(versions[version] ?? 0, "record")}`)))]);
}

function details(view) {
  const c = view.controls;
  return [
    ["Job", view.job],
    ["Command", view.command && el("code", view.command)],
    ...code(view),
    ["Key", view.key],
    ...Object.entries(view.params ?? {}).map(([name, value]) => ["Parameter", value && `${name} = ${value}`]),
    ["Input", view.input],
    ["SHA-256", view.input_sha256],
    ["Output", view.output],
    ["Rejects", view.rejects],
    ["IDs from", view.id_columns?.join(", ")],
    ["Lanes", (c.lanes || !view.steps) && [c.lanes ? comma(c.lanes) : "shared", view.auto_pace && ", found by itself"]],
    ["Rate limit", c.rate && `${c.rate} a second`],
    ...Object.entries(c.quota ?? {}).map(([name, quota]) => {
      const [n, per] = String(quota).split("/");
      return ["Quota", `${comma(Number(n))} ${name} ${{ m: "a minute", h: "an hour" }[per] ?? "a second"}`];
    }),
    ["Concurrency", c.concurrency > 1 && comma(c.concurrency)],
    ["Slice size", !view.steps && count(view.slice_size, "record")],
    ["Attempts", !view.steps && `${c.attempts}, first backoff ${c.backoff}`],
    ["Slice timeout", !view.steps && c.slice_timeout],
    ["Deadline", c.deadline],
  ];
}
