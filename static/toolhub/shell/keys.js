// The keys that work on every page: / searches, ? lists the keys, and g then a letter goes to a page.
let going = false;

/** Whether a key is meant for the page, and not for a field, a dialog or the browser. */
export function isShortcut(event) {
  const typing = event.target.matches(":read-write, select") || document.querySelector("dialog[open]");
  return !(typing || event.ctrlKey || event.metaKey || event.altKey);
}

function search() {
  const field = document.querySelector("main input[type=search]");
  if (field) field.select();
  else location.assign("/tools/#search");
}

// It listens first, so that the letter after g never reaches a page's own keys.
document.addEventListener(
  "keydown",
  (event) => {
    if (!isShortcut(event)) return;
    const wasGoing = going;
    going = !wasGoing && event.key === "g";
    if (wasGoing) document.querySelector(`[data-go="${CSS.escape(event.key)}"]`)?.click();
    else if (event.key === "/") search();
    else if (event.key === "?") document.getElementById("shortcuts").showModal();
    else return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
