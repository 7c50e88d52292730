// Buttons that work in the browser alone: data-open="DIALOG", data-close and data-copy="ELEMENT".
// One dialog can serve many rows: data-set-NAME on its button fills the field, or the data-slot, of that name.
import { toast } from "./toasts.js";

async function copy(element) {
  try {
    await navigator.clipboard.writeText(element.value ?? element.textContent);
    toast("Copied.");
  } catch {
    getSelection().selectAllChildren(element);
    toast("The browser refused to copy. The text is selected, so copy it by hand.");
  }
}

function open(dialog, button) {
  const values = [...button.attributes].filter(({ name }) => name.startsWith("data-set-"));
  if (values.length) for (const form of dialog.querySelectorAll("form")) form.reset();
  for (const note of dialog.querySelectorAll("[data-error][data-added]")) note.remove();
  for (const { name, value } of values) {
    const key = name.slice("data-set-".length);
    for (const slot of dialog.querySelectorAll(`[data-slot="${key}"]`)) slot.textContent = value;
    for (const field of dialog.querySelectorAll(`[name="${key}"]`)) {
      if (field.type === "radio") field.checked = field.value === value;
      else field.value = value;
    }
  }
  dialog.showModal();
  dialog.dispatchEvent(new CustomEvent("toolhub:opened", { bubbles: true }));
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-open], [data-close], [data-copy]");
  if (!button) return;
  if ("close" in button.dataset) button.closest("dialog").close();
  if (button.dataset.open) open(document.getElementById(button.dataset.open), button);
  if (button.dataset.copy) copy(document.getElementById(button.dataset.copy));
});
