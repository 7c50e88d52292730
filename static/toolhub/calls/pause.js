// Stops and restarts the pushes to the list, so that it can be read while calls pour in.
import { watch } from "../shell/live.js";

const button = document.getElementById("pause-tail");

button.addEventListener("click", () => {
  document.getElementById("tail").toggleAttribute("data-paused");
  for (const label of button.children) label.hidden = !label.hidden;
  watch();
});

document.addEventListener("keydown", (event) => {
  const isBusy = event.target.matches(":read-write, select") || document.querySelector("dialog[open]");
  if (event.key === "p" && !isBusy && !event.ctrlKey && !event.metaKey && !event.altKey) button.click();
});
