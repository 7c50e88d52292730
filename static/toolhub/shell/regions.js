// Puts new markup into a live region, without disturbing the person who is using the page.
import { morph, typingIn } from "./morph.js";
import { showTimes } from "./times.js";

const CONTROLS = "main :is(button, a, input, select, summary)";

let aimed = null; // the control that the pointer was last moved onto
let pointer = null;
const unsettled = new Map(); // region → the markup that it has not fully taken on

const underPointer = () => pointer && document.elementFromPoint(pointer.x, pointer.y)?.closest(CONTROLS);

export function render(region, html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  showTimes(template.content);
  const [focused, top] = [document.activeElement, aimed?.getBoundingClientRect().top];
  if (aimed || region.contains(typingIn())) unsettled.set(region, html);
  else unsettled.delete(region);
  if (aimed) {
    const box = region.getBoundingClientRect();
    if (box.height && box.bottom <= top) Object.assign(region.style, { height: `${box.height}px`, overflow: "clip" });
  }
  morph(region, template.content, aimed);
  if (aimed?.isConnected) scrollBy(0, aimed.getBoundingClientRect().top - top);
  if (focused.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
  htmx.process(region);
  region.dispatchEvent(new CustomEvent("toolhub:rendered", { bubbles: true }));
}

/** Stop holding things still, and catch up. */
export function release() {
  aimed = null;
  const waiting = [...unsettled];
  unsettled.clear();
  for (const [region, html] of waiting) {
    region.removeAttribute("style");
    render(region, html);
  }
}

function isOver(element) {
  const box = element.getBoundingClientRect();
  return pointer.x >= box.left && pointer.x <= box.right && pointer.y >= box.top && pointer.y <= box.bottom;
}

document.addEventListener("pointermove", (event) => {
  if (event.pointerType === "touch") return;
  pointer = { x: event.clientX, y: event.clientY };
  if (aimed && isOver(aimed)) return;
  // Going straight from one control to the next, the pointer is still aiming.
  if (!underPointer()) release();
  aimed = underPointer();
});
document.documentElement.addEventListener("pointerleave", release);
document.addEventListener("focusout", () => setTimeout(() => aimed || release()));
document.addEventListener("wheel", release, { passive: true });
// People expect what they did themselves to show.
document.addEventListener("htmx:beforeRequest", (event) => event.detail.requestConfig.verb !== "get" && release());
