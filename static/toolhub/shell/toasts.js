// Short messages in the corner. An error or a warning stays until it is dismissed.
const shelf = document.getElementById("toasts");
const MOST = 3;
const STAYING = ".error, .warning";

function addButton(note, label, act) {
  const button = Object.assign(document.createElement("button"), { className: "small", textContent: label });
  button.addEventListener("click", () => {
    note.remove();
    act?.();
  });
  note.append(button);
}

function finish(note, undo) {
  if (undo) addButton(note, "Undo", () => htmx.ajax("post", undo.path, { source: shelf, values: undo.values, swap: "none" }));
  if (note.matches(STAYING)) addButton(note, "Dismiss");
  else setTimeout(() => note.remove(), undo ? 30000 : 5000);
}

export function toast(message, { error = false, stays = false, undo = null } = {}) {
  const note = Object.assign(document.createElement("div"), { className: `toast ${error ? "error" : stays ? "warning" : ""}` });
  if (error) note.role = "alert";
  note.append(Object.assign(document.createElement("span"), { textContent: message }));
  for (const old of shelf.querySelectorAll(STAYING)) if (old.firstChild.textContent === message) old.remove();
  if (shelf.children.length >= MOST) shelf.querySelector(`.toast:not(${STAYING})`)?.remove();
  shelf.append(note);
  finish(note, undo);
}

for (const note of shelf.children) finish(note, JSON.parse(note.dataset.undo || "null"));
