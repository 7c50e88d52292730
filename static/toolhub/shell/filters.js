// A <form data-filter> keeps its fields in the address, and redraws the page's regions as they change.
import { watch } from "./live.js";
import { release, render } from "./regions.js";
import { report } from "./requests.js";

let timer;
let latest;

async function apply(form) {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value !== ""));
  const address = location.pathname + (query.size ? `?${query}` : "");
  const mine = (latest = Symbol());
  const reply = await fetch(address, { headers: { "HX-Request": "true" } }).catch(() => null);
  const text = await reply?.text();
  if (mine !== latest) return;
  form.querySelector("[data-error]")?.remove();
  if (!reply?.ok) return report(reply?.status, reply?.headers.get("Content-Type"), text, form);
  history.replaceState(null, "", address);
  release();
  for (const fresh of new DOMParser().parseFromString(text, "text/html").querySelectorAll("main [data-live]")) {
    const region = document.querySelector(`[data-region="${fresh.dataset.region}"]`);
    if (!region) continue;
    region.dataset.live = fresh.dataset.live;
    render(region, fresh.innerHTML);
  }
  watch();
}

for (const type of ["input", "submit"]) {
  document.addEventListener(type, (event) => {
    const form = event.target.form ?? event.target;
    if (!form.matches("form[data-filter]")) return;
    event.preventDefault();
    clearTimeout(timer);
    timer = setTimeout(() => apply(form), event.target.matches("input") ? 120 : 0);
  });
}
