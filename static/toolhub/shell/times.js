// Shows each <time data-style> in the reader's zone, counting on the server's clock.
const [navigation] = performance.getEntriesByType("navigation");
const loadedAt = navigation ? performance.timeOrigin + navigation.responseStart : Date.now();
const skew = Date.parse(document.body.dataset.now) - loadedAt;
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const day = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric" });
const date = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const minute = new Intl.DateTimeFormat(undefined, { timeStyle: "short", hourCycle: "h23" });
const weekday = new Intl.DateTimeFormat(undefined, { weekday: "short" });
const whole = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "long" });

function span(seconds) {
  if (seconds < 60) return `${Math.floor(seconds)} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86400)} days`;
}

const isToday = (moment, now) => moment.toDateString() === now.toDateString();

export const styles = {
  ago(moment, now) {
    const seconds = (now - moment) / 1000;
    if (Math.abs(seconds) < 5) return "just now";
    return seconds > 0 ? `${span(seconds)} ago` : `in ${span(-seconds)}`;
  },
  countdown(moment, now) {
    const left = Math.max(0, Math.ceil((moment - now) / 1000));
    if (left >= 172800) return span(left);
    if (left >= 3600) return left % 3600 < 60 ? span(left) : `${span(left)} ${span(left % 3600)}`;
    return `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`;
  },
  local(moment, now) {
    if (isToday(moment, now)) return clock.format(moment);
    return `${(moment.getFullYear() === now.getFullYear() ? day : date).format(moment)}, ${clock.format(moment)}`;
  },
  tick(moment, now) {
    return isToday(moment, now) ? minute.format(moment) : `${weekday.format(moment)} ${minute.format(moment)}`;
  },
};

export function showTimes(root) {
  const now = new Date(Date.now() + skew);
  for (const element of root.querySelectorAll("time[data-style]")) {
    const moment = new Date(element.dateTime);
    const text = styles[element.dataset.style](moment, now);
    if (element.textContent !== text) element.textContent = text;
    element.title ||= whole.format(moment);
  }
}

showTimes(document);
setInterval(() => showTimes(document), 1000);
document.addEventListener("htmx:afterSwap", () => showTimes(document));
