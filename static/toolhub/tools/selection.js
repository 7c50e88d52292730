// The ticked tools, and the bar of actions that appears for them.
// The selection is a set of names, so it outlasts a new search, another page of the list, and a push.
const form = document.getElementById("selection");
const widen = document.getElementById("pick-whole");
const MOST_NAMED = 10;
const cameFromList = document.referrer.split("?")[0] === location.origin + location.pathname;
const picked = new Set(cameFromList ? JSON.parse(sessionStorage.getItem("selection")) : []);
let anchor = null; // the box that a shift-click reaches back to

const boxes = () => [...document.querySelectorAll("tr:not([data-gone]) input[name=tool]")];
const matching = () => document.getElementById("tools")?.dataset.matching.split(" ").filter(Boolean) ?? [];
const number = (count) => count.toLocaleString("en");

function fill(slot, text) {
  for (const each of document.querySelectorAll(`[data-slot=${slot}]`)) {
    if (each.textContent !== text) each.textContent = text;
  }
}

function show() {
  for (const box of document.querySelectorAll(".pick input[name=tool]")) box.checked = picked.has(box.value);
  const [all, names, found] = [boxes(), [...picked], matching()];
  const ticked = all.filter((box) => box.checked).length;
  const head = document.getElementById("pick-all");
  if (head) Object.assign(head, { checked: ticked > 0, indeterminate: ticked > 0 && ticked < all.length });
  const [unseen, unnamed] = [picked.size - ticked, picked.size - MOST_NAMED];
  const count = `${number(picked.size)} selected`;
  fill("selected", unseen ? `${count}, ${number(unseen)} not shown` : count);
  fill("selected-names", `${count}: ${names.slice(0, MOST_NAMED).join(", ")}${unnamed > 0 ? ` and ${number(unnamed)} more` : ""}`);
  document.getElementById("picked").value = names.join(" ");
  widen.textContent = `Select all ${number(found.length)} that match`;
  widen.hidden = found.every((name) => picked.has(name));
  form.hidden = !picked.size;
}

function tick(box, stretch) {
  const all = boxes();
  const [from, to] = [all.indexOf(anchor), all.indexOf(box)];
  let reached = [box.value];
  if (box.id === "pick-all") reached = box.checked ? all.map((each) => each.value) : matching();
  else if (stretch && from >= 0) reached = all.slice(Math.min(from, to), Math.max(from, to) + 1).map((each) => each.value);
  for (const name of reached) picked[box.checked ? "add" : "delete"](name);
  anchor = box;
  show();
}

if (form) {
  document.addEventListener("click", ({ target, shiftKey }) => target.matches(".pick input") && tick(target, shiftKey));
  widen.addEventListener("click", () => {
    for (const name of matching()) picked.add(name);
    show();
  });
  form.addEventListener("reset", () => {
    picked.clear();
    show();
  });
  document.addEventListener("htmx:afterRequest", ({ target, detail }) => {
    if (detail.successful && target.matches("[data-bulk]")) form.reset();
  });
  document.addEventListener("toolhub:rendered", show);
  addEventListener("pagehide", () => sessionStorage.setItem("selection", JSON.stringify([...picked])));
  show();
}
