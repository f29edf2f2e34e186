import { ask, batchPath, refresh } from "./api.js";
import { showDecision } from "./decision.js";
import { $, el, fill, having, onPress, say } from "./dom.js";
import { review } from "./money.js";
import { amount, capital, comma, count, decimal, sentence } from "./words.js";

let view;
// The lanes field follows the batch, except while it holds a number that has not been set.
let edited = false;
let busy = false;
// silenced is the alert, if any, that says that the server does not answer.
let silenced = null;

export function showControls(latest) {
  view = latest;
  // A batch that asks something has its answers in a card of their own.
  const offered = (control) => view.offers.includes(control) && !(view.decision && control !== "set");
  for (const node of $("controls").children) node.hidden = !offered(node.dataset.control);
  // Pause and Resume keep their places, so that one never comes under a pointer that was aimed at the other.
  for (const button of [$("pause"), $("resume")]) {
    button.hidden = !offered("pause") && !offered("resume");
    button.ariaDisabled = !offered(button.id);
  }
  showDecision(view);
  showLanes();
  $("runs-here").hidden = !view.local;
  $("offer-reject").hidden = view.slices.failed === 0;
}

function showLanes() {
  const { lanes } = view.controls;
  if (!edited) $("lane-count").value = lanes ?? "";
  $("lane-count").placeholder = view.steps ? "by step" : "shared";
  $("lanes").classList.toggle("unset", edited);
  const kept = view.calls_in_lane > 1 && ` Each lane keeps its ${comma(view.calls_in_lane)} calls at once.`;
  say($("lanes-note"), edited && view.offers.includes("set") && [`Not set yet: it has ${lanes ? count(lanes, "lane") : "shared lanes"}.`, kept]);
}

export function resetControls() {
  edited = false;
  say($("refusal"), "");
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

export function forgetSilence() {
  if (silenced) say(silenced, "");
  silenced = null;
}

// steer sends a control for the batch as it was shown: a dialog's is the one that it was opened on.
// The dialog stays open if it is refused, so that nothing typed is lost, unless it is out of date.
async function steer(shown, control, choices = {}, dialog = null) {
  if (busy) return;
  const inDialog = dialog?.querySelector(".refusal");
  say(inDialog ?? $("refusal"), "");
  setBusy(true);
  const why = dialog?.querySelector("[name=why]")?.value;
  if (why) choices = { ...choices, why };
  try {
    const { changes } = await ask(`${batchPath(shown.batch)}/${control}`, { ...choices, set: keepingPace(shown, choices.set), seen: shown.seen });
    dialog?.close();
    if (changes) askAnyway(shown, control, choices, changes);
    else if (choices.set?.lanes !== undefined) edited = false;
    if (!changes) await refresh(); // or the next button would be for the batch as it was
  } catch (error) {
    if (error.stale) dialog?.close();
    const alert = dialog?.open ? inDialog : $("refusal");
    say(alert, sentence(error.message));
    silenced = error.silent ? alert : null;
    refresh();
  }
  setBusy(false);
}

function setBusy(is) {
  busy = is;
  for (const group of [$("controls"), $("choices"), ...document.querySelectorAll("dialog menu")]) group.ariaBusy = is;
}

// A batch that has found its own pace would drop to one call in each lane once its lanes are named.
const keepingPace = (shown, set) => (set?.lanes && shown.calls_in_lane > 1 ? { concurrency: String(shown.calls_in_lane), ...set } : set);

// open shows a dialog, and sends the control on a yes.
function open(dialog, control, choices = () => ({}), shown = view) {
  say(dialog.querySelector(".refusal"), "");
  dialog.querySelector("form").reset();
  dialog.querySelector("[value=no]").onclick = () => dialog.close();
  dialog.onsubmit = (event) => {
    event.preventDefault();
    steer(shown, control, choices(), dialog);
  };
  dialog.showModal();
}

function askAnyway(shown, control, choices, changes) {
  fill($("changes"), changes.map((change) => el("li", capital(change))));
  open($("ask-anyway"), control, () => ({ ...choices, anyway: true }), shown);
}

// showFields makes a form of the settings, and returns a function that gives those which have been edited.
// With lift, the limit that has failed the batch starts out empty.
function showFields(parent, lift) {
  const fields = view.fields.map((field) =>
    ({ ...field, input: having({ name: field.flag, value: lift && field.lift ? "" : field.value, placeholder: "not set" }, el("input")) }));
  const row = ({ flag, input, help }) => el("label", el("span", capital(flag.replaceAll("-", " "))), input, el("small", capital(help)));
  parent.replaceChildren(...[...new Set(fields.map((field) => field.section))].map((section) =>
    el("fieldset", el("legend", section), fields.filter((field) => field.section === section).map(row))));
  return () => Object.fromEntries(fields.filter(({ input, value }) => input.value !== value).map(({ flag, input }) => [flag, input.value]));
}

const typedLanes = () => (edited ? { lanes: $("lane-count").value } : {});

const ACTS = {
  pause: () => steer(view, "pause"),
  resume: () => steer(view, "resume", { set: typedLanes() }),
  cancel: () => open($("ask-cancel"), "cancel"),
  approve() {
    const { approval } = view;
    fill($("approved"), review(approval));
    open($("ask-approve"), "approve", () => ({ subject: approval.subject }));
  },
  raise() {
    const fields = view.decision.budgets.map((budget) => {
      const proposed = budget.reached ? 2 * Math.max(budget.limit, Number(budget.spent)) : budget.limit;
      return { ...budget, input: having({ name: "amount", value: decimal(proposed), inputmode: "decimal", required: "" }, el("input")) };
    });
    $("budgets").replaceChildren(...fields.map(({ name, step, input, spent, limit }) =>
      el("label", el("span", name, step && ` in ${step}`), input, el("small", `${amount(spent, 0)} spent, of ${decimal(limit)}`))));
    const typed = (some) => some.map(({ name, input }) => `${name}=${input.value.trim()}`).join(", ") || undefined;
    open($("ask-raise"), "resume", () => ({
      set: { ...typedLanes(), budget: typed(fields.filter((field) => !field.step)) },
      step_budget: typed(fields.filter((field) => field.step)),
    }));
  },
  settings() {
    const changed = showFields($("set-fields"), false);
    open($("ask-set"), "set", () => ({ set: changed() }));
  },
  retry() {
    const changed = showFields($("retry-fields"), true);
    const limit = view.fields.find((field) => field.lift);
    say($("lifted"), limit && `Its limit on ${limit.flag === "deadline" ? "time" : "rejects"} would fail it again, so the retry has none unless you set one below.`);
    open($("ask-retry"), "retry", () => ({ set: changed(), reject_failed: $("reject-failed").checked }));
  },
};

// The second click of a double click is not another decision.
onPress($("batch"), "choice", (choice, button, event) => event.detail <= 1 && button.ariaDisabled !== "true" && !busy && ACTS[choice]());
$("lane-count").addEventListener("input", () => {
  edited = $("lane-count").value.trim() !== String(view.controls.lanes ?? "");
  showLanes();
});
$("lanes").addEventListener("submit", (event) => {
  event.preventDefault();
  steer(view, "set", { set: typedLanes() });
});
