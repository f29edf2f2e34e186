import { el, facts, having } from "./dom.js";
import { amount, capital, comma, count } from "./words.js";

/** @typedef {{column: string, by: string, read: string, done: string, skipped: string, rejected: string, unprocessed: string, unreadable: number}} Sum */

/**
 * @param {Sum[]} all
 * @param {{[field: string]: string}} headings
 * @returns {HTMLElement[]}
 */
function table(all, headings) {
  const row = (/** @type {Sum} */ sum) => el("tr",
    el("td", `${sum.column} ${sum.by}`.trim(), sum.unreadable > 0 && el("small", ` and ${count(sum.unreadable, "record")} with no amount that can be read`)),
    Object.entries(headings).map(([field, heading]) => having({ "data-heading": heading }, el("td", amount(sum[field], 0)))));
  const head = el("tr", el("th"), Object.values(headings).map((heading) => el("th", heading)));
  return all.length === 0 ? [] : [el("div.sums", el("table", el("thead", head), el("tbody", all.map(row))))];
}

// reconciliation shows that what was read is all accounted for. A flow's is that of its input.
export function reconciliation(view) {
  const { read, done, skipped, rejected, unprocessed } = (view.steps?.[0] ?? view).records;
  const counts = Object.entries({ read, done: done - skipped, skipped, rejected, unprocessed }).map(([field, n]) => [field, String(n)]);
  const records = { column: view.steps ? `Records in ${view.steps[0].job}` : "Records", by: "", ...Object.fromEntries(counts) };
  return table([records, ...(view.sums ?? [])], { read: "Read", done: "Done", skipped: "Skipped", rejected: "Rejected", unprocessed: "Unprocessed" });
}

/**
 * review shows what an approval would let a batch do.
 * @param {{sums: Sum[], over: {[column: string]: string}, due: {[column: string]: string}, records: {[kind: string]: number},
 *   skips?: string[], checks?: string[], unknown?: string, submitters?: string[]}} approval
 * @returns {HTMLElement[]}
 */
export function review({ sums: all, over, due, records, skips = [], checks = [], unknown, submitters = [] }) {
  const more = records.skipped - skips.length;
  return [
    ...table(all, { read: "Read", unprocessed: "To be done", skipped: "To be skipped", rejected: "To be rejected" }),
    el("dl.facts", facts([
      ["To be done", [count(records.due, "record"), Object.keys(due).map((column) =>
        el("small", `${amount(due[column], 0)} in ${column}, without signs and over all currencies; the limit is ${amount(over[column], 0)}`))]],
      records.unreadable > 0 && ["Not in these sums", `${count(records.unreadable, "record")} to be done whose amount cannot be read`],
      unknown && ["Warning", `What will be skipped is not known, and counts as to be done: ${unknown}`],
      ["To be skipped", [count(records.skipped, "record"), skips.map((skip) => el("small", skip)), more > 0 && el("small", `and ${comma(more)} more`)]],
      ["To be rejected", `${count(records.rejected, "record")}, and any that the job rejects`],
      ["Checks passed", checks.length > 0 ? checks.map((check) => el("div", capital(check))) : "It has none."],
      ["Submitted by", submitters.join(", ")],
    ])),
  ];
}
