// A <form data-filter> keeps its fields in the address, and redraws the page's regions as they change.
import { beforeDownload } from "./downloads.js";
import { watch } from "./live.js";
import { release, render } from "./regions.js";
import { report } from "./requests.js";
import { toast } from "./toasts.js";

let timer;
let latest;
let waiting = null; // the form whose change is not applied yet
let applying = null;

/** Say which field cannot be read. Leaving it out would show, and export, more than was asked for. */
function refuse(form, field) {
  latest = null;
  form.querySelector("[data-error]")?.remove();
  report(400, "text/plain", `${field.validationMessage} Until then, the filter stays as it was.`, form);
}

async function apply(form) {
  const unread = [...form.querySelectorAll("input")].find(({ validity }) => validity.customError || validity.badInput);
  if (unread) return refuse(form, unread);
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

function applyNow() {
  clearTimeout(timer);
  if (waiting) applying = apply(waiting);
  waiting = null;
  return applying;
}

// A link in a region exports what the region shows, so it must have caught up with what is typed.
beforeDownload(async (link) => {
  if (!link.closest("[data-live]")) return true;
  await applyNow();
  const fault = document.querySelector("form[data-filter] [data-error]");
  if (fault) toast(`Nothing was exported. ${fault.textContent}`, { error: true });
  return !fault;
});

for (const type of ["input", "submit"]) {
  document.addEventListener(type, (event) => {
    const form = event.target.form ?? event.target;
    if (!form.matches("form[data-filter]")) return;
    event.preventDefault();
    clearTimeout(timer);
    waiting = form;
    timer = setTimeout(applyNow, event.target.dataset.delay ?? (event.target.matches("input") ? 120 : 0));
  });
}
