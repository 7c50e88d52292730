// A filter's times are typed in the reader's zone, and kept in the address as UTC.
for (const field of document.querySelectorAll("[data-moment]")) {
  const kept = field.form.elements[field.dataset.moment];
  const moment = new Date(/T[\d:.]+$/.test(kept.value) ? `${kept.value}Z` : kept.value);
  if (!isNaN(moment)) field.value = new Date(moment - moment.getTimezoneOffset() * 60000).toISOString().slice(0, 16);
  field.addEventListener("input", () => {
    // A year that is half typed is no filter yet.
    const typed = new Date(field.value);
    kept.value = typed.getFullYear() >= 1970 ? typed.toISOString().replace(".000", "") : "";
  });
}
