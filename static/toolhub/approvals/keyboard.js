// A letter acts on the card that has the focus, and on no other: a push never hands the focus on.
import { REFLEX_MS } from "../shell/clicks.js";
import { cards, decidedCard } from "./cards.js";

const ON_THE_PAGE = { X: "#select-page", A: "#approve-selected", D: "#selection [name=reason]" };
let last = null; // the key that was pressed before this one

function move(from, step) {
  const all = cards();
  const inView = all.find((card) => card.getBoundingClientRect().bottom > 100);
  const next = all.includes(from) ? all[all.indexOf(from) + step] : inView;
  next?.focus({ preventScroll: true, focusVisible: true });
  next?.scrollIntoView({ block: "nearest" });
}

function use(control) {
  if (!control?.checkVisibility()) return;
  if (control.matches(":read-write")) control.focus();
  else control.click();
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]")) return;
  const card = event.target.closest(".approval");
  const letter = event.key.toLowerCase();
  const isRepeat = event.repeat || (letter === "a" && last?.key === event.key && performance.now() - last.at < REFLEX_MS);
  last = { key: event.key, at: performance.now() };
  if (event.target.matches(":read-write, select")) {
    if (event.key === "Escape") card ? card.focus() : event.target.blur();
    return;
  }
  if (letter === "j" || letter === "k") move(card, letter === "j" ? 1 : -1);
  else if (!/^[a-z]$/.test(letter)) return;
  // A key that is held down, or hit twice, must not work its way through the inbox.
  else if (isRepeat) return;
  else if (event.shiftKey) use(document.querySelector(ON_THE_PAGE[letter.toUpperCase()] ?? ":not(*)"));
  else use(card?.querySelector(`[data-key="${letter}"]`));
  event.preventDefault();
});

// Once someone else has edited it, a card is about other arguments than those that this person chose.
const editsSeen = new WeakMap();
function noteEdits() {
  for (const card of cards()) {
    const edits = card.querySelector("[name=edits]")?.value;
    const focused = document.activeElement;
    const isEdited = editsSeen.has(card) && editsSeen.get(card) !== edits;
    // Someone who is typing a reason keeps the field: the rest of their letters must not become shortcuts.
    if (isEdited && card.contains(focused) && !focused.matches(":read-write")) focused.blur();
    editsSeen.set(card, edits);
  }
}
noteEdits();
document.addEventListener("toolhub:rendered", noteEdits);

// After a person's own decision, the focus goes on to the next card.
document.addEventListener("htmx:beforeSend", ({ target, detail: { xhr, requestConfig } }) => {
  const card = decidedCard(target);
  if (!card || requestConfig.verb !== "post") return;
  const all = cards();
  const neighbours = [...all.slice(all.indexOf(card) + 1), ...all.slice(0, all.indexOf(card)).reverse()];
  const sentFrom = document.activeElement;
  const byKeyboard = sentFrom.matches(":focus-visible");
  xhr.addEventListener("load", () => {
    const focused = document.activeElement;
    // If the card has left first, the editor has nowhere to hand the focus back to, and keeps it as it closes.
    if (xhr.status !== 200 || !(focused === document.body || card.contains(focused) || target.contains(focused))) return;
    // They have begun to type meanwhile, and the rest of their letters must not act on the next card.
    if (focused !== sentFrom && focused.matches(":read-write")) return;
    focused.blur();
    if (byKeyboard) neighbours.find((each) => cards().includes(each))?.focus({ focusVisible: true });
  });
});
