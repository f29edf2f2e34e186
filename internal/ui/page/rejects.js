// The tab of rejects: their reasons, a search, a page of them, and a download of just those.

import { choose, chosen, keepTyped } from "./address.js";
import { ask, batchPath, keptFresh } from "./api.js";
import { $, el, fill, folded, having, onPress } from "./dom.js";
import { Pager } from "./pager.js";
import { lineButton } from "./trace.js";
import { comma, count, sentence } from "./words.js";

let view;
let filter; // what the pages are of

const pager = new Pager($("pages"), $("rejects-tab"));
const follow = keptFresh(load, (error) => clear(sentence(error.message)));

// showRejects takes false while the tab is closed.
export function showRejects(latest) {
  if (!latest) return follow("");
  view = latest;
  const { rejected } = view.records;
  $("reject-search").hidden = rejected === 0;
  if (rejected === 0) {
    clear("No record has been rejected.");
    return follow("");
  }
  const picked = `${view.batch} ${query()}`;
  if (picked !== filter) {
    if (!filter?.startsWith(`${view.batch} `)) clear("Reading…");
    filter = picked;
    pager.beginAt(0);
  }
  return follow(`${batchPath(view.batch)}/rejects?${query()}&from=${pager.start}`, `${rejected} ${view.closed}`);
}

const query = () => new URLSearchParams({ search: chosen("words"), kind: chosen("reason") });

function clear(note) {
  for (const id of ["reasons", "pages", "save-rejects"]) fill($(id));
  fill($("rejects"), el("p.empty", note));
}

async function load({ question, isNew, isWanted }) {
  const [asked, from] = [query(), pager.start];
  $("pages").ariaBusy = isNew;
  const page = await ask(question);
  if (!isWanted()) return;
  const to = from + page.rejects.length;
  pager.next = to < page.matches ? to : undefined;
  $("pages").ariaBusy = false;
  fill($("reasons"), page.groups.map(reason));
  fill($("rejects"), page.rejects.map(reject), page.rejects.length === 0 && el("p.empty", "No reject matches."));
  fill($("save-rejects"), page.matches > 0 && download(asked, page.matches));
  fill($("pages"), page.rejects.length < page.matches
    ? pager.buttons(`${comma(from + 1)} to ${comma(to)} of ${comma(page.matches)}`)
    : page.matches > 0 && el("span", `${count(page.matches, "reject")} found`));
}

// download has the query of the answer that is shown, and not that of the fields, which may be ahead of it.
function download(asked, matches) {
  const narrowed = asked.get("search").trim() !== "" || asked.get("kind") !== "";
  const link = (suffix, label) => having({ href: `api/${batchPath(view.batch)}/files/rejects.${suffix}?${asked}`, download: "" }, el("a", label));
  const which = narrowed ? `the ${comma(matches)} found, of ${comma(view.records.rejected)}` : `all ${comma(matches)}`;
  return [el("span", `Download ${which}${view.closed ? "" : " so far"}:`), link("csv", "CSV"), link("jsonl", "JSON Lines")];
}

function reason(group) {
  const isExample = group.count > 1 && group.kind !== group.reason;
  return having({ "data-key": group.kind, "data-kind": group.kind, "aria-pressed": group.kind === chosen("reason") },
    el("button", el("b", `${comma(group.count)} ×`), el("span", isExample && el("span.muted", "such as "), group.reason)));
}

function reject(r) {
  return having({ "data-key": `${r.step} ${r.record}` }, el("div.entry",
    el("div", lineButton(r), r.step && el("small", ` in ${r.step}`)),
    el("div", el("div", folded("div", r.error)), el("div", folded("pre.muted", r.raw)), r.file && el("small", r.file))));
}

keepTyped($("reject-search"), "words", { reason: "" });
onPress($("reasons"), "kind", (pressed) => choose({ reason: pressed === chosen("reason") ? "" : pressed }));
