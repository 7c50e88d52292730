// A double click, or Enter pressed twice, sends one request.
import { holdBack, REFLEX_MS } from "./clicks.js";

const sending = new WeakSet();
const saved = new WeakMap(); // a sender → the button that last succeeded and when, unless it has been typed in since

/** The button behind a request. One that a script or a keystroke in a field has started has none. */
const pressed = (event, sender) => (event?.type === "click" ? sender : event?.submitter);

document.addEventListener("htmx:confirm", (event) => {
  const { elt, verb, triggeringEvent } = event.detail;
  const [button, last] = [pressed(triggeringEvent, elt), saved.get(elt)];
  if (verb === "get" || !button) return;
  if (sending.has(elt) || (last?.button === button && performance.now() - last.at < REFLEX_MS)) event.preventDefault();
});

document.addEventListener("htmx:beforeSend", ({ target, detail: { xhr, requestConfig } }) => {
  if (requestConfig.verb === "get") return;
  const button = pressed(requestConfig.triggeringEvent, target);
  sending.add(target);
  xhr.addEventListener("loadend", () => {
    if (xhr.getResponseHeader("HX-Redirect")) return; // the page stays for a moment, and must send no more
    sending.delete(target);
    if (xhr.status !== 200 || !button) return;
    saved.set(target, { button, at: performance.now() });
    holdBack(button);
  });
});

document.addEventListener("input", ({ target }) => saved.delete(target.form));
