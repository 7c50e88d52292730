// A browser saves whatever a download link leads to, even the login page. So each link is checked first.
import { showLoggedOut } from "./live.js";
import { report } from "./requests.js";

const checks = [];
let isChecking = false;

/** `check(link)` is awaited before each download, and stops it by giving false. */
export const beforeDownload = (check) => checks.push(check);

async function isLoggedIn() {
  const reply = await fetch("/whoami/", { headers: { "HX-Request": "true" } }).catch(() => null);
  if (reply?.status === 403) showLoggedOut();
  else if (!reply?.ok) report(reply?.status, reply?.headers.get("Content-Type"), await reply?.text());
  return reply?.ok;
}

async function download(link) {
  for (const check of [isLoggedIn, ...checks]) if (!(await check(link))) return;
  // The copy is not in the page, so its click is not heard here.
  link.cloneNode().click();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[download]");
  if (!link) return;
  event.preventDefault();
  if (isChecking) return;
  isChecking = true;
  download(link).finally(() => (isChecking = false));
});
