// What follows a request: a word that it worked, or the reason that it did not.
import { showLoggedOut, watch } from "./live.js";
import { toast } from "./toasts.js";

/** A form shows its own error, beside what was typed; anything else gets a toast. */
export function report(status, type, text, form = null) {
  if (status === 401) return showLoggedOut();
  let message = type?.startsWith("text/plain") ? text : `The request failed (HTTP ${status}).`;
  if (!status) message = "The server did not answer. Check the page before you try again.";
  if (!form?.checkVisibility()) return toast(message, { error: true });
  const note = Object.assign(document.createElement("p"), { className: "notice bad", role: "alert" });
  Object.assign(note.dataset, { error: "", added: "" });
  note.textContent = message;
  form.append(note);
  note.scrollIntoView({ block: "nearest" });
}

/** The knob need not wait for the next push. Watching anew makes sure that one follows. */
function settle(knob, on) {
  Object.assign(knob, { ariaChecked: on, value: !on });
  watch();
}

// The request itself is listened to, since a push may remove the element that sent it.
document.addEventListener("htmx:beforeSend", ({ target, detail: { xhr } }) => {
  const form = target.matches("form") ? target : null;
  form?.querySelector("[data-error]")?.remove();
  const turningOn = target.matches(".switch") ? target.value === "true" : null;
  for (const type of ["error", "timeout"]) xhr.addEventListener(type, () => report(0, null, "", form));
  xhr.addEventListener("load", () => {
    const type = xhr.getResponseHeader("Content-Type");
    if (xhr.status >= 400) return report(xhr.status, type, xhr.responseText, form);
    if (type !== "application/json") return;
    const { message, undo } = JSON.parse(xhr.responseText);
    if (turningOn !== null) settle(target, turningOn);
    if (message) toast(message, { undo });
    form?.reset();
    target.closest("dialog")?.close();
  });
});
