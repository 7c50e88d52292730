// Ticking cards brings up the bar that decides them together.
import { cards } from "./cards.js";

const bar = document.getElementById("selection");
const boxes = () => cards().map((card) => card.querySelector("[name=call]"));

function show() {
  const [all, page] = [boxes(), document.getElementById("select-page")];
  const count = all.filter((box) => box.checked).length;
  bar.hidden = count === 0 && document.activeElement !== bar.elements.reason;
  document.getElementById("selected-count").textContent = `${count} selected`;
  if (page) Object.assign(page, { checked: count > 0 && count === all.length, indeterminate: count > 0 && count < all.length });
}

if (bar) {
  document.addEventListener("change", ({ target }) => {
    if (target.id === "select-page") for (const box of boxes()) box.checked = target.checked;
    show();
  });
  document.addEventListener("toolhub:rendered", show);
  bar.addEventListener("htmx:afterRequest", ({ detail }) => {
    if (!detail.successful) return;
    bar.reset();
    document.activeElement.blur();
    show();
  });
}
