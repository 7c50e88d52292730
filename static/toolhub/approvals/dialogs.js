// The editor and the revealed secrets open when their content arrives, and forget it when they close.
for (const body of document.querySelectorAll("[data-opens-dialog]")) {
  const dialog = body.closest("dialog");
  body.addEventListener("htmx:afterSwap", () => {
    dialog.showModal();
    body.querySelector("textarea, select, input:not([type=checkbox], [type=hidden])")?.focus();
  });
  // What is not sent keeps its value, so a large argument does not count against the request's limit.
  body.addEventListener("htmx:configRequest", ({ detail }) => {
    for (const box of body.querySelectorAll("textarea")) if (box.value === box.defaultValue) detail.formData.delete(box.name);
  });
  dialog.addEventListener("close", () => dialog.open || body.replaceChildren());
  dialog.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    body.querySelector("form")?.requestSubmit();
  });
}
