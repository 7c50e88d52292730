// The list is worked out again after each button, whether it worked or not, and on coming back to the tab.
import { render } from "../shell/regions.js";

const list = document.getElementById("suggestions");
let latest = 0;

async function refresh() {
  const turn = ++latest;
  const reply = await fetch(location.href, { headers: { "HX-Request": "true" } }).catch(() => null);
  const html = reply?.ok && (await reply.text());
  if (html && turn === latest) render(list, html);
}

document.addEventListener("htmx:beforeSend", ({ detail: { xhr, requestConfig } }) => {
  if (/^\/suggestions\/(?!what-if)/.test(requestConfig.path)) xhr.addEventListener("load", refresh);
});
document.addEventListener("visibilitychange", () => document.hidden || refresh());
