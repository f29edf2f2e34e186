import { $, badge, el, fill, meter, prose } from "./dom.js";
import { baseName, brief, comma, date } from "./words.js";

const MOST_ROWS = 200;

let view;

export function showList(latest) {
  view = latest;
  const all = view.batches ?? [];
  const wanted = $("filter").value.trim().toLowerCase();
  const found = all.filter((b) => [b.batch, b.state, b.input, b.key].join(" ").toLowerCase().includes(wanted));
  const shown = found.slice(0, MOST_ROWS);
  // Each row is filled apart, so that one that moves does not take the focus from the others.
  const body = $("rows");
  while (body.rows.length > shown.length) body.deleteRow(-1);
  shown.forEach((b, i) => fill(body.rows[i] ?? body.insertRow(), cells(b)));
  $("batches").hidden = shown.length === 0;
  $("filter").hidden = all.length === 0;
  fill($("list-note"), note(all.length, found.length));
}

function note(all, found) {
  if (all === 0) return ["There are no batches yet. ", prose(view.hint)];
  if (found === 0) return "No batch matches the filter.";
  return found > MOST_ROWS && `These are the newest ${MOST_ROWS} of ${comma(found)}. The filter finds the others.`;
}

function cells(b) {
  const link = el("a", b.batch);
  link.href = `#${b.batch}`;
  return [
    el("td", link, el("small", b.input ? baseName(b.input) : b.key)),
    el("td", badge(b.state)),
    el("td.roomy", meter(b.records)),
    el("td.number", comma(b.records.read)),
    el("td.number.roomy", comma(b.records.rejected)),
    el("td.roomy", date(b.started)),
    el("td.number.roomy", b.ended && brief(new Date(b.ended) - new Date(b.started))),
  ];
}

$("filter").addEventListener("input", () => showList(view));
