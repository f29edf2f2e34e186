// The card that answers "what happened to this record?": in one batch by line or ID, and from the list in all of a job's.

import { choose, chosen } from "./address.js";
import { ask, batchPath, keptFresh, versionOf } from "./api.js";
import { $, batchLink, el, facts, fill, having, onPress } from "./dom.js";
import { record, story } from "./record.js";
import { baseName, comma, date, sentence } from "./words.js";

const { by, value } = $("ask-trace").elements;

let listed = ""; // changes with the batches of the job that is traced from the list

const follow = keptFresh(load, (error) => fill($("trace"), el("p.empty", sentence(error.message))));

export function noteBatches(batches) {
  listed = JSON.stringify(batches.filter((b) => b.job === chosen("of")).map((b) => [b.batch, b.state, b.records]));
}

// showTrace takes null for the list.
export function showTrace(view) {
  const place = $(view ? "batch-trace" : "list-trace");
  if ($("trace-card").parentElement !== place) place.append($("trace-card"));
  const [line, file, id] = ["line", "file", "id"].map(chosen);
  $("trace-card").hidden = !line && !id;
  if (view) value.placeholder = by.value === "line" ? "A line of the input" : view.id_columns?.join(",") ?? "The ID that the job got";
  if (!line && !id) return follow("");
  const query = new URLSearchParams(line ? { line, file } : { id });
  fill($("trace-note"), line ? `line ${line}` : id);
  return view ? follow(`${batchPath(view.batch)}/trace?${query}`, versionOf(view)) : follow(`jobs/${encodeURIComponent(chosen("of"))}/trace?${query}`, listed);
}

async function load({ question, isNew, isWanted }) {
  if (isNew) fill($("trace"), el("p.empty", "Looking…"));
  const chapters = await ask(question);
  if (!isWanted()) return;
  const none = chosen("line") ? "This batch has read no record on that line." : `${chosen("of") ? "No batch of that job has read a" : "This batch has read no"} record with that ID.`;
  fill($("trace"), chapters.map(chapter), chapters.length === 0 && el("p.empty", none));
}

function chapter({ batch, input, started, records }) {
  return [
    started && el("p.chapter", batchLink(batch), el("small", [input && baseName(input), date(started)].filter(Boolean).join(" · "))),
    records.map((r) => [record(r, batch, r.line && el("b", `Line ${comma(r.line)}`, r.file && el("small", r.file))), el("dl.facts.story", facts(story(r)))]),
  ];
}

// lineButton opens a record's trace.
export const lineButton = ({ line, file = "", record: n }) =>
  (line ? having({ "data-line": line, "data-file": file, title: `Trace this record${file && ` of ${file}`}` }, el("button.link", `line ${comma(line)}`)) : `record ${comma(n)}`);

async function open(question) {
  await choose({ line: "", file: "", id: "", of: "", ...question });
  $("trace-card").scrollIntoView({ block: "nearest" });
}

function onSubmit(form, question) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    open(question(form.elements));
  });
}

onSubmit($("ask-trace"), () => ({ [by.value]: value.value.trim() }));
onSubmit($("find-record"), ({ of, value: id }) => ({ of: of.value, id: id.value.trim() }));
onPress($("batch"), "line", (line, button) => open({ line, file: button.dataset.file }));
$("close-trace").addEventListener("click", () => open({}));
