// What follows a request: a word that it worked, or the reason that it did not.
import { showLoggedOut, watch } from "./live.js";
import { ask } from "./questions.js";
import { toast } from "./toasts.js";

const isShown = (element) => element?.checkVisibility({ visibilityProperty: true });
const liveErrors = new Map(); // a form that a push may take away → the error in it

/** A form shows its own error, beside what was typed, unless it has `data-toasts`. Anything else gets a toast. */
export function report(status, type, text, form = null) {
  if (status === 401) return showLoggedOut();
  let message = type?.startsWith("text/plain") ? text : `The request failed (HTTP ${status}).`;
  if (!status) message = "The server did not answer. Check the page before you try again.";
  if (!isShown(form) || "toasts" in form.dataset) return toast(message, { error: true });
  const note = Object.assign(document.createElement("p"), { className: "notice bad", role: "alert" });
  Object.assign(note.dataset, { error: "", added: "" });
  note.textContent = message;
  form.append(note);
  note.scrollIntoView({ block: "nearest" });
  if (form.closest("[data-live]")) liveErrors.set(form, note);
}

/** An error outlasts its card. */
function rescueErrors() {
  for (const [form, note] of liveErrors) {
    if (isShown(form)) continue;
    liveErrors.delete(form);
    if (form.contains(note)) toast(note.textContent, { error: true });
    note.remove();
  }
}

document.addEventListener("toolhub:rendered", rescueErrors);
document.addEventListener("focusout", () => setTimeout(rescueErrors));

/** The knob need not wait for the next push. Watching anew makes sure that one follows. */
function settle(knob, on) {
  Object.assign(knob, { ariaChecked: on, value: !on });
  watch();
}

// The request itself is listened to, since a push may remove the element that sent it.
document.addEventListener("htmx:beforeSend", ({ target, detail: { xhr, requestConfig } }) => {
  const form = target.matches("form") ? target : null;
  (form ?? target.form)?.querySelector("[data-error]")?.remove();
  const turningOn = target.matches(".switch") ? target.value === "true" : null;
  for (const type of ["error", "timeout"]) xhr.addEventListener(type, () => report(0, null, "", form));
  xhr.addEventListener("load", () => {
    const type = xhr.getResponseHeader("Content-Type");
    if (xhr.status === 409 && type.startsWith("text/html")) return ask(xhr.responseText, requestConfig);
    if (xhr.status >= 400) return report(xhr.status, type, xhr.responseText, form);
    if (type !== "application/json") return;
    const { message, undo, stays } = JSON.parse(xhr.responseText);
    if (turningOn !== null) settle(target, turningOn);
    if (message) toast(message, { undo, stays });
    form?.reset();
    target.closest("dialog")?.close();
  });
});
