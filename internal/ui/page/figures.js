// The row of large numbers at the top of a batch.

import { flowFigures } from "./flow.js";
import { brief, comma, count, date, rate } from "./words.js";

export function figures(view) {
  const elapsed = (view.ended ? new Date(view.ended) : view.now) - new Date(view.started);
  const took = view.ended && ["Took", brief(elapsed), `ended ${date(view.ended)}`];
  if (view.staged) {
    return [["Staged", comma(view.staged.records), `records, in ${count(view.staged.additions, "addition")}`], ["Open for", brief(elapsed), "nothing runs until it is sealed"]];
  }
  if (view.steps) return [...flowFigures(view), took || ["Time", brief(elapsed), "so far"]];

  const { done, rejected, unprocessed, skipped } = view.records;
  const handled = done + rejected;
  return [
    progress(view, handled),
    ["Done", comma(done - skipped), [skipped > 0 && `${comma(skipped)} skipped; `, `${comma(unprocessed)} unprocessed`, !view.read_all && ", and more unread"]],
    ["Rejected", comma(rejected), view.controls.max_rejects ? `the limit is ${view.controls.max_rejects}` : "no limit"],
    ["Slices done", comma(view.slices.done), `of ${comma(view.slices.total)}${view.slices.failed ? `, ${comma(view.slices.failed)} failed` : ""}`],
    view.ended
      ? ["Average rate", `${rate((1000 * handled) / Math.max(elapsed, 1))}/s`, "records, start to end"]
      : ["Rate", view.rate ? `${rate(view.rate)}/s` : "–", view.limit ? `held by ${view.limit}` : lastOutcome(view)],
    took || ["Time left", view.rate && view.read_all ? brief(Math.ceil(unprocessed / view.rate) * 1000) : "–", `${brief(elapsed)} so far`],
  ];
}

function progress({ records: { read }, read_all: readAll, ended }, handled) {
  const part = `${comma(handled)} of ${comma(read)}`;
  if (!readAll) return ["Progress", "–", ended ? `${part} read; the rest of the input was not` : `${part} read so far`];
  return ["Progress", read ? `${Math.floor((1000 * handled) / read) / 10}%` : "–", part];
}

function lastOutcome({ last_commit: last, now, records }) {
  if (!last || records.done + records.rejected === 0) return "no record has ended yet";
  const seconds = Math.round((now - new Date(last)) / 1000);
  return seconds < 1 ? "last record just now" : `last record ${brief(seconds * 1000)} ago`;
}
