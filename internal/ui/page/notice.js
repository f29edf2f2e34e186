import { $, batchLink, el, facts, fill, prose } from "./dom.js";
import { brief, clock, count } from "./words.js";

const MOST_OPEN_SLICES = 3;

// showNotice says why a batch has stopped or does not move, and what to do.
export function showNotice(view) {
  const waiting = view.next && !view.ended && !view.outage && view.state !== "paused" ? view.backing_off ?? [] : [];
  const runsHere = view.unattended && view.offers.includes("resume") && !view.decision;
  const hasButtons = view.decision && ["resume", "approve"].some((control) => view.offers.includes(control));
  const lines = facts([
    ["Reason", !view.decision && view.error],
    view.shown === "pausing" && ["Pausing", `${view.notice ? `${view.notice}. ` : ""}No call starts, and those in flight are left to end.`],
    view.ended && !view.read_all && ["Input", "The batch ended before it had read all of its input, so its counts are those of a part."],
    ["Trouble", view.trouble],
    ...(view.warnings ?? []).map((warning) => ["Warning", warning]),
    ...(view.outage && !view.unattended ? outage(view) : []),
    view.turned_away && ["Busy", "The downstream answers each call by asking for a wait, and no record gets through."],
    view.waits_for && ["Waits for", batchLink(view.waits_for)],
    ...waiting.slice(0, MOST_OPEN_SLICES).map((s) =>
      [`Slice ${s.slice}`, [`tries again in ${brief(new Date(s.until) - view.now)}`, s.last_error && `, after: ${firstLine(s.last_error)}`]]),
    ["Next", !hasButtons && view.next && prose(view.next)],
    runsHere && ["Here", ["No process is running this batch. The button runs it in ", el("code", "slicelane ui"), ", with its working folder and environment."]],
  ]);
  fill($("notice"), lines);
  $("notice").hidden = lines.length === 0;
  $("notice").classList.toggle("bad", view.state === "failed");
  $("notice").classList.toggle("warn", view.state !== "failed" && view.state !== "cancelled");
}

function outage({ outage: { since, probes, next_probe: next, error }, now }) {
  const wait = new Date(next) - now;
  return [
    ["Outage", `Every call has failed since ${clock(since)}, for ${brief(now - new Date(since))}: ${firstLine(error)}`],
    ["Probes", `${count(probes, "call")} so far to see if it is over, and the next ${wait > 0 ? `in ${brief(wait)}` : "now"}`],
  ];
}

const firstLine = (text) => text.split("\n", 1)[0];
