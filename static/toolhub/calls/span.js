// A filter's times are typed in the reader's zone, and kept in the address as UTC.
// To takes in the whole of its minute or, with no time, of its day. The address holds the first moment after that.
const MINUTE_MS = 60000;

const ends = [...document.querySelectorAll("[data-moment]")].map((group) => {
  const [date, time, kept] = group.querySelectorAll("input");
  return { date, time, kept, label: group.dataset.moment, isLast: kept.name === "until" };
});

const onTheWall = (moment) => new Date(moment - moment.getTimezoneOffset() * MINUTE_MS).toISOString().slice(0, 16).split("T");

function fill({ date, time, kept, isLast }) {
  const moment = new Date(/[T ][\d:.]+$/.test(kept.value) ? `${kept.value}Z` : kept.value);
  if (isNaN(moment)) return;
  const [day, minute] = onTheWall(isLast ? new Date(moment - 1) : moment);
  date.value = day;
  time.value = minute === (isLast ? "23:59" : "00:00") ? "" : minute;
}

/** A field that is half typed has no value, and only its validity tells it from an empty one. */
function fault({ date, time, label }) {
  if (date.validity.badInput || date.validity.rangeUnderflow || date.validity.rangeOverflow) return `Finish or clear the ${label} date.`;
  if (time.validity.badInput) return `Finish or clear the ${label} time.`;
  return time.value && !date.value ? `The ${label} time needs a date.` : "";
}

function typed({ date, time, isLast }) {
  if (!date.value) return "";
  const moment = new Date(`${date.value}T${time.value || "00:00"}`);
  if (isLast && time.value) moment.setTime(moment.getTime() + MINUTE_MS);
  else if (isLast) moment.setHours(24, 0);
  return moment.toISOString().replace(".000", "");
}

function check() {
  const [from, to] = ends;
  for (const end of ends) end.date.setCustomValidity(fault(end));
  if (!ends.some(fault) && Date.parse(to.kept.value) <= Date.parse(from.kept.value)) to.date.setCustomValidity("Choose a To that is not before From.");
}

for (const end of ends) {
  fill(end);
  for (const field of [end.date, end.time]) {
    field.addEventListener("input", () => {
      if (!fault(end)) end.kept.value = typed(end);
      check();
    });
    // The browser sends no `input` while a field goes from empty to half typed, or back.
    let wasHalfTyped = false;
    for (const type of ["keyup", "blur"]) {
      field.addEventListener(type, () => {
        if (wasHalfTyped === field.validity.badInput) return;
        wasHalfTyped = field.validity.badInput;
        field.dispatchEvent(new Event("input", { bubbles: true }));
      });
    }
  }
}
