// A control that has just come under the pointer takes no click, whatever brought it there: a push,
// a dialog or a toast that comes or goes, or a new page. The person was aiming at what had been there before.
export const REFLEX_MS = 500;
// A download is left out: it changes nothing, and its address follows what the person has just typed.
const PRESSED = "button, a:not([download]), summary, input:is([type=checkbox], [type=radio])";
const DRIFT = 8; // pixels that a hand wanders between two clicks

let pointer = JSON.parse(sessionStorage.getItem("pointer"));
let touched = false; // the latest pointer was a finger
const touchScreen = matchMedia("(pointer: coarse)"); // there a finger may come next, even after a mouse
const heldAt = new WeakMap();
const timers = new WeakMap();

/** Refuse clicks on a control for half a second. */
export function holdBack(control) {
  heldAt.set(control, performance.now());
  control.ariaDisabled = "true";
  clearTimeout(timers.get(control));
  timers.set(control, setTimeout(() => control.removeAttribute("aria-disabled"), REFLEX_MS));
}

/** What a press would do. A push can give an element another meaning without moving it. */
function meaning(control) {
  const own = [...control.attributes].filter(({ name }) => /^(hx-|(value|href|data-open)$)/.test(name));
  const hidden = control.form?.querySelectorAll("[type=hidden]") ?? [];
  return [control.form?.getAttribute("hx-post"), ...[...own, ...hidden].map(({ value }) => value)].join();
}

const isNear = ({ left, right, top, bottom }) =>
  pointer && pointer.x > left - DRIFT && pointer.x < right + DRIFT && pointer.y > top - DRIFT && pointer.y < bottom + DRIFT;

/** Whether something else, such as a toast, would take the click that is nearest to the pointer. */
function isCovered(control, { left, right, top, bottom }) {
  const inside = (value, least, most) => Math.min(Math.max(value, least + 6), most - 6); // past round corners
  return !control.contains(document.elementFromPoint(inside(pointer.x, left, right), inside(pointer.y, top, bottom)));
}

/** Each control that can be pressed now → where it is, and what it means. */
function measure() {
  const found = new Map();
  const dialog = document.querySelector("#warning[open]") ?? document.querySelector("dialog[open]");
  for (const control of (dialog ?? document).querySelectorAll(PRESSED)) {
    const box = control.getBoundingClientRect();
    if (!box.height || box.bottom < 0 || box.top > innerHeight || (isNear(box) && isCovered(control, box))) continue;
    found.set(control, { box, meaning: meaning(control) });
  }
  return found;
}

let places = measure();
for (const [control, { box }] of places) if (isNear(box) && !control.matches("a")) holdBack(control);

function holdNewcomers() {
  const before = places;
  places = measure();
  for (const [control, { box, meaning }] of places) {
    const old = before.get(control)?.meaning === meaning ? before.get(control).box : null;
    const moved = !old || Math.hypot(box.x - old.x, box.y - old.y) > DRIFT;
    // A finger gives no warning of where it will land, so any button that moves may be under it.
    if ((touched || touchScreen.matches) && moved && !control.matches("a")) holdBack(control);
    else if (isNear(box) && !(old && isNear(old))) holdBack(control);
  }
}

const observer = new MutationObserver((changes) => changes.some(({ attributeName }) => attributeName !== "aria-disabled") && holdNewcomers());
observer.observe(document.body, { subtree: true, childList: true, attributes: true, characterData: true });
addEventListener("toggle", holdNewcomers, { capture: true }); // a popover changes no attribute

// People who scroll see what they bring under the pointer.
for (const type of ["scroll", "resize"]) addEventListener(type, () => (places = measure()), { capture: true, passive: true });

for (const type of ["pointerover", "pointermove", "pointerdown"]) {
  addEventListener(type, ({ clientX: x, clientY: y, pointerType }) => {
    pointer = { x, y };
    touched = pointerType === "touch";
    if (type !== "pointermove") places = measure(); // what is covered depends on where the pointer is
  }, { capture: true });
}
addEventListener("pagehide", () => sessionStorage.setItem("pointer", JSON.stringify(pointer)));

addEventListener(
  "click",
  (event) => {
    const control = event.target.closest(PRESSED) ?? event.target.closest("label")?.control;
    // A key has no place to aim at, and its click has no count.
    if (!event.detail || !(performance.now() - heldAt.get(control) < REFLEX_MS)) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
