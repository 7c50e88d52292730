// The socket that keeps the page's regions current, and what says whether it does.
import { render } from "./regions.js";

const LABELS = { live: "Live", lost: "Reconnecting", ended: "Logged out" };
const SILENCE_MS = 25000; // the server sends a frame at least every ten seconds
const indicator = document.getElementById("connection");
const title = document.title;
let socket;
let failures = 0;
let watchdog;
const received = new Map(); // a region's token → the lines of its last markup

const regions = () => [...document.querySelectorAll("[data-live]")];
const watched = () => regions().filter((region) => !region.closest("[data-paused]") && !region.querySelector("[data-paused]"));

function indicate(state) {
  if (!indicator || indicator.dataset.state === state) return;
  indicator.dataset.state = state;
  indicator.textContent = LABELS[state];
}

/** Tell the server which regions to send. Call it after adding or removing `data-paused` around or in one. */
export function watch() {
  if (socket?.readyState !== WebSocket.OPEN) return;
  received.clear();
  socket.send(JSON.stringify(watched().map((each) => each.dataset.live)));
}

/** A region comes whole at first, and then as patches. One sent before the last `watch` is passed over. */
function receive(token, news) {
  const old = received.get(token);
  if (typeof news === "string") received.set(token, news.split("\n"));
  else if (old) received.set(token, news.flatMap((piece) => (Array.isArray(piece) ? old.slice(piece[0], piece[0] + piece[1]) : piece)));
  else return;
  for (const region of watched()) {
    if (region.dataset.live === token) render(region, received.get(token).join("\n"));
  }
}

export function showLoggedOut() {
  indicate("ended");
  document.getElementById("logged-out").showModal();
}

function showCounts() {
  const counts = document.getElementById("status")?.dataset ?? {};
  for (const element of document.querySelectorAll("[data-count]")) {
    element.textContent = Number(counts[element.dataset.count]) || "";
  }
  document.title = Number(counts.approvals) ? `(${counts.approvals}) ${title}` : title;
}

function connect() {
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/live/`);
  expectFrame();
  socket.onopen = watch;
  socket.onmessage = ({ data }) => {
    for (const [token, news] of Object.entries(JSON.parse(data))) receive(token, news);
    expectFrame();
    failures = 0;
    indicate("live");
    showCounts();
  };
  socket.onclose = retry;
}

// A line that has gone dead, as after a laptop's sleep, may never report that it closed.
function expectFrame() {
  clearTimeout(watchdog);
  watchdog = setTimeout(() => {
    socket.onclose = socket.onmessage = null;
    socket.close();
    retry();
  }, SILENCE_MS);
}

function retry() {
  clearTimeout(watchdog);
  indicate("lost");
  setTimeout(reconnect, Math.min(3000, 200 * 2 ** failures++) * (0.5 + Math.random() / 2));
}

// A refused socket does not say why, so ask over HTTP first.
async function reconnect() {
  const reply = await fetch("/whoami/", { headers: { "HX-Request": "true" }, signal: AbortSignal.timeout(10000) }).catch(() => null);
  if (reply?.status === 401 || reply?.status === 403) showLoggedOut();
  else if (!reply?.ok) retry();
  else if (reply.headers.get("Toolhub-Rights") !== document.body.dataset.rights) location.reload();
  else connect();
}

if (indicator) connect();
showCounts();
document.addEventListener("htmx:afterSwap", (event) => event.target.querySelector("[data-live]") && watch());
