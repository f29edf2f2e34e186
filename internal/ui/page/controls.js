import { ask, batchPath, refresh } from "./api.js";
import { $, say } from "./dom.js";
import { capital } from "./words.js";

let id;
// The lanes field follows the batch, except while it holds a number that has not been set.
let edited = false;

export function showControls(view) {
  id = view.batch;
  for (const node of $("controls").children) node.hidden = !view.offers.includes(node.dataset.control);
  if (!edited) $("lane-count").value = view.controls.lanes ?? "";
  $("runs-here").hidden = !view.local;
  $("offer-reject").hidden = view.slices.failed === 0;
}

export function resetControls() {
  edited = false;
  say("refusal", "");
  for (const dialog of document.querySelectorAll("dialog")) dialog.close("");
}

async function steer(control, choices = {}) {
  say("refusal", "");
  $("controls").inert = true;
  try {
    await ask(`${batchPath(id)}/${control}`, choices);
    edited = false;
  } catch (error) {
    say("refusal", capital(error.message));
  }
  $("controls").inert = false;
  refresh();
}

// askFirst makes a button open its dialog, and steer only on a yes.
function askFirst(control, choices) {
  const dialog = $(`ask-${control}`);
  $(control).addEventListener("click", () => {
    dialog.querySelector("form").reset();
    dialog.showModal();
  });
  dialog.addEventListener("submit", (event) => event.submitter.value === "yes" && steer(control, choices?.()));
}

$("pause").addEventListener("click", () => steer("pause"));
$("resume").addEventListener("click", () => steer("resume"));
askFirst("cancel");
askFirst("retry", () => ({ reject_failed: $("reject-failed").checked }));
$("lane-count").addEventListener("input", () => (edited = true));
$("lanes").addEventListener("submit", (event) => {
  event.preventDefault();
  steer("lanes", { lanes: $("lane-count").valueAsNumber });
});
