// A finger gives no warning of where it will land, so a card that has just slid under it ignores the tap.
import { cards } from "./cards.js";

const REFLEX_MS = 500;
const movedAt = new WeakMap();
let known = cards();

document.addEventListener("toolhub:rendered", () => {
  const present = cards();
  const firstChange = known.findIndex((card, place) => card !== present[place]);
  if (firstChange >= 0) for (const card of present.slice(firstChange)) movedAt.set(card, performance.now());
  known = present;
});

document.addEventListener(
  "click",
  (event) => {
    const since = performance.now() - movedAt.get(event.target.closest(".approval"));
    if (event.pointerType !== "touch" || !(since < REFLEX_MS)) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
