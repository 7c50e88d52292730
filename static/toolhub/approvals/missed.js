// A card can leave just before the key that was meant for it. The person must hear that the key did nothing.
import { isShortcut } from "../shell/keys.js";
import { decidedCard } from "./cards.js";

const CHOICES = { a: "approve", d: "deny", e: "edit" };
const PAUSE_MS = 1000;
let card = null; // the one that had the focus last, until this person decides it
let strayAt = -Infinity;

for (const type of ["focusin", "pointerdown"]) document.addEventListener(type, ({ target }) => (card = target.closest(".approval")));
document.addEventListener("htmx:beforeSend", ({ target, detail }) => {
  if (detail.requestConfig.verb === "post" && decidedCard(target)) card = null;
});

// After a `d` that reached no card comes a reason, whose letters must not act on the other cards.
addEventListener(
  "keydown",
  (event) => {
    if (!isShortcut(event)) return;
    if (event.timeStamp - strayAt < PAUSE_MS) {
      strayAt = ["Enter", "Escape"].includes(event.key) ? -Infinity : event.timeStamp;
      event.preventDefault();
      event.stopPropagation();
      return;
    }
    const choice = CHOICES[event.key];
    if (!choice || event.target.closest(".approval")) return;
    if (choice === "deny") strayAt = event.timeStamp;
    if (card?.dataset.missed && !card.isConnected) htmx.ajax("post", card.dataset.missed, { source: "#toasts", values: { choice }, swap: "none" });
    card = null;
  },
  { capture: true },
);
