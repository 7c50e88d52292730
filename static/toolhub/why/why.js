// Picking a tool in the selection fills in the form, which then redraws the answer in place.
document.addEventListener("click", (event) => {
  const link = event.target.closest("#preview [data-tool]");
  if (!link || event.metaKey || event.ctrlKey || event.shiftKey) return;
  event.preventDefault();
  const form = document.getElementById("question");
  form.elements.tool.value = link.dataset.tool;
  form.dispatchEvent(new Event("input", { bubbles: true }));
  document.getElementById("verdict").scrollIntoView({ block: "nearest" });
});
