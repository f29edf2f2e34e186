import { showCharts } from "./charts.js";
import { $, badge, el, fill, meter, prose } from "./dom.js";
import { amount, baseName, brief, capital, comma, count, date, rate } from "./words.js";

const MOST_OPEN_SLICES = 3;

export function showBatch(view) {
  fill($("id"), view.batch);
  fill($("state"), badge(view.state));
  fill($("phase"), subtitle(view));
  showNotice(view);
  fill($("figures"), figures(view).map(([name, value, note]) => el("div", el("dt", name), el("dd", value, el("small", note)))));
  fill($("progress"), meter(view.records));
  showCharts(view);
  showErrors(view);
  showRejects(view);
  const totals = Object.entries(view.totals ?? {});
  $("totals-card").hidden = totals.length === 0;
  const places = Math.max(0, ...totals.map(([, sum]) => sum.split(".")[1]?.length ?? 0));
  fill($("totals"), facts(totals.map(([name, sum]) => [name, amount(sum, places)])));
  fill($("details"), facts(details(view)));
}

function subtitle(view) {
  const phase = view.phase !== view.state && view.phase !== "ended" && capital(view.phase);
  return [view.input && baseName(view.input), `started ${date(view.started)}`, view.round > 1 && `round ${view.round}`, phase]
    .filter(Boolean).join(" · ");
}

// showNotice says why a batch has stopped or does not move, and what to do.
function showNotice(view) {
  const line = (label, ...text) => [el("dt", label), el("dd", text)];
  const open = (slices) => (slices ?? []).slice(0, MOST_OPEN_SLICES);
  const stuck = view.next && !view.ended;
  const lines = [
    view.error && line("Reason", view.error),
    view.trouble && line("Trouble", view.trouble),
    (view.warnings ?? []).map((warning) => line("Warning", warning)),
    stuck && view.state !== "paused" && open(view.backing_off).map((s) =>
      line(`Slice ${s.slice}`, `tries again in ${brief(new Date(s.until) - view.now)}`, s.last_error && `, after: ${s.last_error.split("\n")[0]}`)),
    view.unattended && view.offers.includes("resume")
      ? line("Next", "no process is running this batch; Resume runs it in ", el("code", "slicelane ui"), ", with its working folder and environment")
      : view.next && line("Next", prose(view.next)),
  ].flat(2).filter(Boolean);
  fill($("notice"), lines);
  $("notice").hidden = lines.length === 0;
  $("notice").classList.toggle("bad", view.state === "failed");
  $("notice").classList.toggle("warn", view.state !== "failed" && view.state !== "cancelled");
}

function figures(view) {
  const { read, done, rejected, unprocessed } = view.records;
  const handled = done + rejected;
  const share = (n) => `${Math.floor((1000 * n) / read) / 10}%`;
  const elapsed = (view.ended ? new Date(view.ended) : view.now) - new Date(view.started);
  const lastCommit = view.last_commit ? `last commit ${brief(Math.round((view.now - new Date(view.last_commit)) / 1000) * 1000)} ago` : "no commit yet";
  return [
    ["Progress", view.sealed && read ? share(handled) : "–", `${comma(handled)} of ${comma(read)}${view.sealed ? "" : " so far"}`],
    ["Done", comma(done), `${comma(unprocessed)} unprocessed`],
    ["Rejected", comma(rejected), view.controls.max_rejects ? `the limit is ${view.controls.max_rejects}` : "no limit"],
    ["Slices done", comma(view.slices.done), `of ${comma(view.slices.total)}${view.slices.failed ? `, ${comma(view.slices.failed)} failed` : ""}`],
    view.ended
      ? ["Average rate", `${rate((1000 * handled) / Math.max(elapsed, 1))}/s`, "records, start to end"]
      : ["Rate", view.rate ? `${rate(view.rate)}/s` : "–", view.rate ? "records, recently" : lastCommit],
    view.ended
      ? ["Took", brief(elapsed), `ended ${date(view.ended)}`]
      : ["Time left", view.rate && view.sealed ? brief(Math.ceil(unprocessed / view.rate) * 1000) : "–", `${brief(elapsed)} so far`],
  ];
}

function showErrors({ errors = [], error_kinds: kinds, backlog }) {
  fill($("errors-note"), kinds > errors.length ? `the ${errors.length} most frequent of ${count(kinds, "kind")}` : kinds > 0 && count(kinds, "kind"));
  fill($("errors"), errors.length === 0 && el("p.empty", backlog ? "None so far." : "No attempt has failed."), errors.map((group) => {
    const [first, ...rest] = group.first.error.trimEnd().split("\n");
    return el("div.entry",
      el("div", el("b", `${comma(group.count)} ×`), el("div", group.first.outcome)),
      el("div",
        el("pre", first),
        el("small", group.slices.length > 1 ? "slices such as " : "slice ", group.slices.join(", ")),
        rest.length > 0 && el("details", el("summary", count(rest.length, "more line")), el("pre", rest.join("\n")))));
  }));
}

function showRejects({ first_rejects: rejects = [], rejects_error: problem, records }) {
  fill($("rejects-note"), rejects.length > 0 && rejects.length < records.rejected && `the first ${rejects.length} of ${comma(records.rejected)}`);
  fill($("rejects"),
    problem ? el("p.empty", `They cannot be read: ${problem}`) : records.rejected === 0 && el("p.empty", "No record has been rejected."),
    rejects.map((r) => el("div.entry",
      el("div", `line ${comma(r.line)}`),
      el("div", el("div", r.error), el("pre.muted", r.raw), r.file && el("small", r.file)))));
}

function details(view) {
  const c = view.controls;
  return [
    ["Job", view.job],
    ["Command", view.command && el("code", view.command.join(" "))],
    ["Key", view.key],
    ...Object.entries(view.params ?? {}).map(([name, value]) => ["Parameter", value && `${name} = ${value}`]),
    ["Input", view.input],
    ["Output", view.output],
    ["Rejects", view.rejects],
    ["Lanes", c.lanes ? comma(c.lanes) : "shared"],
    ["Rate limit", c.rate && `${c.rate} a second`],
    ["Concurrency", c.concurrency > 1 && comma(c.concurrency)],
    ["Slice size", count(view.slice_size, "record")],
    ["Attempts", `${c.attempts}, first backoff ${c.backoff}`],
    ["Slice timeout", c.slice_timeout],
    ["Deadline", c.deadline],
  ];
}

const facts = (pairs) => pairs.filter(([, value]) => value).map(([name, value]) => [el("dt", name), el("dd", value)]);
