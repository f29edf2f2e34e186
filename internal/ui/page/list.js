import { choose, chosen } from "./address.js";
import { $, badge, batchLink, el, fill, having, meter, prose } from "./dom.js";
import { flowMeter } from "./flow.js";
import { noteBatches } from "./trace.js";
import { baseName, brief, capital, comma, count, date } from "./words.js";

const filters = $("filters");

export function resetList() {
  offer("job", []);
  offer("outcome", []);
  for (const name of ["search", "since"]) filters.elements[name].value = chosen(name);
}

export function showList(view) {
  const batches = view.batches ?? [];
  offer("job", view.jobs ?? []);
  offer("outcome", view.outcomes);
  fill($("find-record").elements.of, (view.jobs ?? []).map((job) => having({ value: job, "data-key": job }, el("option", job))));
  fill($("rows"), batches.map(row));
  $("batches").hidden = batches.length === 0;
  filters.hidden = $("find-record").hidden = view.total === 0;
  fill($("list-note"), note(view, batches.length));
  noteBatches(batches);
}

function offer(name, choices) {
  const option = (value) => having({ value, "data-key": value }, el("option", value || `Any ${name}`));
  fill(filters.elements[name], [...new Set(["", ...choices, chosen(name)])].map(option));
  if (filters.elements[name].value !== chosen(name)) filters.elements[name].value = chosen(name);
}

function note({ total, found, hint }, shown) {
  if (total === 0) return ["There are no batches yet. ", prose(hint)];
  if (found === 0) return "No batch matches the filters.";
  return found > shown && `These are the newest ${shown} of ${comma(found)}. The filters find the others.`;
}

function row(b) {
  const read = b.staged?.records ?? (b.steps?.[0] ?? b).records.read; // a flow's own are those of its input
  const about = [b.input ? baseName(b.input) : b.key, b.steps && count(b.steps.length, "step")].filter(Boolean).join(" · ");
  return having({ "data-key": b.batch }, el(b.decides ? "tr.decides" : "tr",
    el("td", batchLink(b.batch), el("small", about), el("small.tight", date(b.started))),
    el("td.standing", badge(b.shown), b.notice && el("small", b.decides ? having({ href: `#${b.batch}` }, el("a", capital(b.notice))) : capital(b.notice)),
      b.records.in_doubt > 0 && el("small", `${count(b.records.in_doubt, "record")} in doubt`)),
    el("td.roomy", b.steps ? flowMeter(b.steps) : meter(b.records, b.read_all)),
    el("td.number", b.read_all || b.staged ? comma(read) : read > 0 ? `${comma(read)}+` : "–"),
    el("td.number.roomy", comma(b.records.rejected)),
    el("td.roomy", date(b.started)),
    el("td.number.roomy", b.ended && brief(new Date(b.ended) - new Date(b.started)))));
}

const filter = ({ target: { name, value } }) => choose({ [name]: value });

// Half a date is no date, so that field counts once it is left.
filters.addEventListener("input", (event) => event.target.name !== "since" && filter(event));
filters.elements.since.addEventListener("change", filter);
filters.addEventListener("submit", (event) => event.preventDefault());
