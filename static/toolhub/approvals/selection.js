// Ticking cards brings up the bar that decides them together. A call stays selected when its card leaves the page,
// whether for a filter or for someone else's decision, so that the answer tells what came of it.
import { cards, decidedCard } from "./cards.js";

const bar = document.getElementById("selection");
const selected = new Set();
const boxes = () => cards().map((card) => card.querySelector("[name=call]"));

function show() {
  const [all, page] = [boxes(), document.getElementById("select-page")];
  for (const box of all) box.checked = selected.has(box.value);
  const shown = all.filter((box) => box.checked).length;
  const away = selected.size - shown;
  bar.hidden = selected.size === 0 && document.activeElement !== bar.elements.reason;
  document.getElementById("selected-count").textContent = `${selected.size} selected${away ? `, ${away} no longer shown` : ""}`;
  if (page) Object.assign(page, { checked: shown > 0 && shown === all.length, indeterminate: shown > 0 && shown < all.length });
}

function forget(ids, isTyping = false) {
  for (const id of ids) selected.delete(id);
  if (!isTyping && bar.contains(document.activeElement)) document.activeElement.blur();
  show();
}

if (bar) {
  document.addEventListener("change", ({ target }) => {
    const changed = target.id === "select-page" ? boxes() : target.name === "call" ? [target] : [];
    for (const box of changed) selected[target.checked ? "add" : "delete"](box.value);
    show();
  });
  document.addEventListener("toolhub:rendered", show);
  document.getElementById("clear-selection").addEventListener("click", () => forget([...selected]));
  bar.addEventListener("htmx:configRequest", ({ detail: { formData } }) => {
    // Approve anyway sends the calls that the warning was about.
    if (!formData.has("call")) for (const id of selected) formData.append("call", id);
  });
  document.addEventListener("htmx:beforeSend", ({ target, detail: { xhr, requestConfig } }) => {
    if (requestConfig.verb !== "post") return;
    const isOurs = bar.contains(target);
    const ids = isOurs ? requestConfig.formData.getAll("call") : [decidedCard(target)?.querySelector("[name=call]").value];
    const sentFrom = document.activeElement;
    xhr.addEventListener("load", () => {
      // A call that someone else had decided is settled too. A warning is markup, and settles nothing.
      const wasLate = xhr.status === 409 && xhr.getResponseHeader("Content-Type").startsWith("text/plain");
      if (xhr.status !== 200 && !wasLate) return;
      // A push can come before the answer, and they may have begun on the next reason. Its letters must not become shortcuts.
      const isTyping = document.activeElement === bar.elements.reason && document.activeElement !== sentFrom;
      if (isOurs && !isTyping) bar.reset();
      forget(ids, isTyping);
    });
  });
}
