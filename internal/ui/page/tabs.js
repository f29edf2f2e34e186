// A batch's three tabs. Records and rejects take much reading, so only the tab that is open asks for its own.

import { chosen, visit } from "./address.js";
import { $, fill, onPress } from "./dom.js";
import { showRecords } from "./records.js";
import { showRejects } from "./rejects.js";
import { comma } from "./words.js";

export function showTabs(view) {
  const open = ["records", "rejects"].includes(chosen("tab")) ? chosen("tab") : "overview";
  for (const button of $("tabs").children) {
    button.ariaPressed = button.dataset.tab === open;
    $(`${button.dataset.tab}-tab`).hidden = button.dataset.tab !== open;
  }
  fill($("rejects-count"), view.records.rejected > 0 && comma(view.records.rejected));
  return Promise.all([showRecords(open === "records" && view), showRejects(open === "rejects" && view)]);
}

onPress($("tabs"), "tab", (tab) => visit({ tab: tab === "overview" ? "" : tab }));
