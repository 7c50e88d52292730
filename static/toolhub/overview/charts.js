// Pointing at a bar, or touching it, puts its time and figures in the axis's place.
import { styles } from "../shell/times.js";

function point({ target, clientX }) {
  for (const each of document.querySelectorAll(".readout")) each.textContent = "";
  const plot = target.closest(".plot svg");
  if (!plot) return;
  const [box, words] = [plot.getBoundingClientRect(), plot.dataset.words.split("\n")];
  const index = Math.min(words.length - 1, Math.floor(((clientX - box.left) / box.width) * words.length));
  const moment = new Date((Number(plot.dataset.start) + index * plot.dataset.step) * 1000);
  plot.closest(".chart").querySelector(".readout").textContent = `${styles.tick(moment, new Date())} · ${words[index]}`;
}

for (const type of ["pointermove", "pointerdown"]) document.addEventListener(type, point);
