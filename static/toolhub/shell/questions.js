// The server's two ways to stop an action: a warning to confirm, and a save over someone else's change.
import { showTimes } from "./times.js";

const dialog = document.getElementById("warning");
let goAhead;
let submitter;
let warned = "";

function warn(note, { elt, path, formData }) {
  dialog.querySelector("h2").textContent = note.dataset.warning;
  dialog.querySelector("div").replaceWith(note);
  dialog.showModal();
  // A push may take the sender away while the person reads.
  goAhead = () => htmx.ajax("post", path, { source: elt.isConnected ? elt : dialog, values: formData });
}

/** Show the server's markup for a request that it stopped. */
export function ask(html, request) {
  const note = new DOMParser().parseFromString(html, "text/html").body.firstElementChild;
  if ("warning" in note.dataset) return warn(note, request);
  submitter = request.triggeringEvent?.submitter;
  showTimes(note);
  (request.elt.form ?? request.elt).append(note);
  note.scrollIntoView({ block: "nearest" });
}

// After a listener nearer to the sender, and after hx-params, which would leave the field out.
document.addEventListener("htmx:configRequest", ({ detail }) => {
  if (detail.verb === "post") detail.formData.set("warned", warned);
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-warned], [data-overwrite], [data-reload]");
  if (!button) return;
  if ("reload" in button.dataset) return location.reload();
  if (button.dataset.overwrite) {
    button.form.elements.version.value = button.dataset.overwrite;
    return button.form.requestSubmit(submitter?.form === button.form ? submitter : null);
  }
  dialog.close();
  warned = button.dataset.warned;
  goAhead();
  warned = "";
});
