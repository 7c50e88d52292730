// The ticked tools, and the bar of actions that appears for them.
const form = document.getElementById("selection");
const whole = document.getElementById("whole");
const widen = document.getElementById("pick-whole");
let anchor = null; // the box that a shift-click reaches back to

const boxes = () => [...document.querySelectorAll("tr:not([data-gone]) input[name=tool]")];
const table = () => document.getElementById("tools")?.dataset ?? {};

function show() {
  const [all, matching] = [boxes(), Number(table().matching)];
  if (whole.value !== table().query) whole.disabled = true;
  if (!whole.disabled) for (const box of all) box.checked = true;
  const ticked = all.filter((box) => box.checked).length;
  const count = whole.disabled ? ticked : matching;
  const head = document.getElementById("pick-all");
  if (head) Object.assign(head, { checked: ticked > 0, indeterminate: ticked > 0 && ticked < all.length });
  for (const slot of document.querySelectorAll("[data-slot=selected]")) {
    slot.textContent = `${count.toLocaleString("en")} selected`;
  }
  widen.textContent = `Select all ${matching.toLocaleString("en")} that match`;
  widen.hidden = count >= matching;
  form.hidden = !count;
}

function tick(box, stretch) {
  const all = boxes();
  const [from, to] = [all.indexOf(anchor), all.indexOf(box)];
  let reached = [];
  if (box.id === "pick-all") reached = all;
  else if (stretch && from >= 0) reached = all.slice(Math.min(from, to), Math.max(from, to) + 1);
  for (const each of reached) each.checked = box.checked;
  anchor = box;
  whole.disabled = true;
  show();
}

if (form) {
  document.addEventListener("click", ({ target, shiftKey }) => target.matches(".pick input") && tick(target, shiftKey));
  widen.addEventListener("click", () => {
    Object.assign(whole, { value: table().query, disabled: false });
    show();
  });
  form.addEventListener("reset", () => {
    whole.disabled = true;
    setTimeout(show); // the boxes are cleared after this event
  });
  document.addEventListener("htmx:afterRequest", ({ target, detail }) => {
    if (detail.successful && target.matches("[data-bulk]")) form.reset();
  });
  document.addEventListener("toolhub:rendered", show);
  show();
}
