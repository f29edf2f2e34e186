// Shows the batch that the address names, or else the list, and keeps it fresh while the page is visible.

import { batchID, choices } from "./address.js";
import { ask, batchPath, refreshWith } from "./api.js";
import { showBatch } from "./batch.js";
import { chartQuery, resetCharts } from "./charts.js";
import { forgetSilence, resetControls, showControls } from "./controls.js";
import { $, fill, say } from "./dom.js";
import { resetList, showList } from "./list.js";
import { showTabs } from "./tabs.js";
import { showTrace } from "./trace.js";
import { sentence } from "./words.js";

const LIVE = 1000;
const QUIET = 5000;

let timer;
let latest = 0;
let shownID;
// The page is empty when the browser would scroll to where it was, so that waits for the first answer.
let scrollBack;

async function load() {
  clearTimeout(timer);
  const turn = ++latest;
  if (document.hidden) return;
  const id = batchID();
  let wait;
  try {
    const view = await ask(id ? `${batchPath(id)}?${chartQuery()}` : `batches?${choices()}`);
    if (turn !== latest) return;
    wait = id ? onBatch(view) : onList(view);
    fill($("backend"), view.backend);
    report("");
    forgetSilence();
  } catch (error) {
    if (turn !== latest) return;
    if (error.gone) $("list").hidden = $("batch").hidden = true;
    else if (!id) $("list").hidden = false; // a filter may need correcting
    report(error.message);
    wait = error.silent ? LIVE : QUIET;
  }
  timer = setTimeout(load, wait);
}

function onList(view) {
  const waiting = view.batches?.filter((b) => b.decides).length;
  document.title = waiting ? `(${waiting}) slicelane` : "slicelane";
  $("list").hidden = false;
  showList(view);
  showTrace(null);
  settle();
  return 2 * LIVE;
}

function onBatch(view) {
  document.title = `${view.batch} · ${view.shown}`;
  $("batch").hidden = false;
  const shown = showTabs(view); // first, as the charts take their width from their tab
  showBatch(view);
  showControls(view);
  Promise.all([shown, showTrace(view)]).then(settle);
  return view.backlog ? 0 : view.closed ? QUIET : LIVE;
}

function settle() {
  if (scrollBack) scrollTo(0, scrollBack);
  scrollBack = 0;
}

function report(problem) {
  say($("problem"), sentence(problem));
  document.querySelector("main").classList.toggle("stale", problem !== "");
}

function arrive() {
  scrollBack = history.state?.scrolled;
  resetList();
  if (batchID() !== shownID) {
    $("list").hidden = $("batch").hidden = true;
    resetCharts();
    resetControls();
  }
  shownID = batchID();
  load();
}

refreshWith(load);
history.scrollRestoration = "manual";
addEventListener("scrollend", () => scrollBack || history.replaceState({ scrolled: scrollY }, ""));
addEventListener("hashchange", arrive);
document.addEventListener("visibilitychange", load);
arrive();
