// The card of a batch that has paused itself: what it asks, and a button for each answer.

import { addressOf } from "./address.js";
import { $, batchLink, el, fill, having } from "./dom.js";
import { review } from "./money.js";
import { amount, count, decimal, sentence } from "./words.js";

const GIVE_UP = ["cancel", "Give this batch up…"];

// Each kind has a title, and its choices. The first choice is the main one. Those that spend more than was meant never are.
function kindOf(view) {
  const trial = ["records", "See the records"];
  return {
    approval: ["Waiting for approval", ["approve", "Approve…"], ["cancel", "Refuse…"], trial],
    budget: ["At its budget", ["raise", "Raise the budget…"], ["resume", "Resume without budget"], GIVE_UP],
    raised: ["Its budget has been raised", ["resume", "Resume"], GIVE_UP],
    repeat: ["It would do records again", GIVE_UP, ["resume", "Do those records again"]],
    upgrade: ["It may repeat a batch from before the upgrade", GIVE_UP, ["resume", "None of its input was run then: go on"]],
    outside: ["Some records were done outside this flow", GIVE_UP, ["resume", "Go on without those records"]],
    unfinished: ["An earlier flow is unfinished", ["about", "Open that flow"], ["resume", "Go on, and skip those records"], GIVE_UP],
    total: ["No call adds to the total that is limited", ["settings", "Correct it…"], ["resume", "Later calls will: go on"], GIVE_UP],
    start: ["Checked, and waiting to be started", ["resume", "Start"], GIVE_UP, trial],
    trial: [`Paused after its first ${count(view.paused_after ?? 0, "record")}`, ["results", "See their results"], ["resume", "Go on with the rest"], GIVE_UP],
  }[view.decision.kind];
}

export function showDecision(view) {
  const { decision } = view;
  $("decision").hidden = !decision;
  if (!decision) return;
  const [title, ...choices] = kindOf(view);
  fill($("question"), title);
  fill($("review"),
    view.error && el("p", sentence(view.error), "."),
    decision.about && el("p", "The other batch is ", batchLink(decision.about), "."),
    decision.budgets?.filter((b) => b.reached).map((b) => el("p", b.step && `In step ${b.step}, `, `${b.name} is at ${amount(b.spent, 0)}, and its budget is ${decimal(b.limit)}.`)),
    decision.kind === "trial" && el("p", "No other record is called until you go on."),
    decision.kind === "approval" && review(view.approval));
  fill($("choices"), choices.map(([choice, label], i) => control(view, choice, label, i === 0)));
}

function control(view, choice, label, isMain) {
  const address = {
    about: `#${view.decision.about}`,
    records: addressOf(view.batch, { tab: "records" }),
    results: addressOf(view.batch, { tab: "records", show: "done" }),
  }[choice];
  const style = isMain ? ".primary" : choice === "cancel" ? ".danger" : "";
  if (address) return having({ href: address, "data-key": label }, el(`a.button${style}`, label));
  const needs = { raise: "resume", settings: "set" }[choice] ?? choice;
  return view.offers.includes(needs) && having({ "data-choice": choice, "data-key": label }, el(`button${style}`, label));
}
