// Stops and restarts the pushes to the list, so that it can be read while calls pour in.
import { isShortcut } from "../shell/keys.js";
import { watch } from "../shell/live.js";

const button = document.getElementById("pause-tail");

button.addEventListener("click", () => {
  document.getElementById("tail").toggleAttribute("data-paused");
  for (const label of button.children) label.hidden = !label.hidden;
  watch();
});

document.addEventListener("keydown", (event) => {
  if (event.key === "p" && isShortcut(event)) button.click();
});
