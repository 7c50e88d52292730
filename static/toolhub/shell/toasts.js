// Short messages in the corner. An error stays until it is dismissed.
const shelf = document.getElementById("toasts");
const MOST = 3;

function addButton(note, label, act) {
  const button = Object.assign(document.createElement("button"), { className: "small", textContent: label });
  button.addEventListener("click", () => {
    note.remove();
    act?.();
  });
  note.append(button);
}

function finish(note, undo) {
  if (note.matches(".error")) return addButton(note, "Dismiss");
  if (undo) addButton(note, "Undo", () => htmx.ajax("post", undo.path, { source: shelf, values: undo.values, swap: "none" }));
  setTimeout(() => note.remove(), undo ? 30000 : 5000);
}

export function toast(message, { error = false, undo = null } = {}) {
  const note = Object.assign(document.createElement("div"), { className: error ? "toast error" : "toast" });
  if (error) note.role = "alert";
  note.append(Object.assign(document.createElement("span"), { textContent: message }));
  shelf.append(note);
  if (shelf.children.length > MOST) shelf.firstElementChild.remove();
  finish(note, undo);
}

for (const note of shelf.children) finish(note);
