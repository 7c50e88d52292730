// The button that opens the dialog hands over the transport as the box's value.
document.getElementById("edit-upstream")?.addEventListener("toolhub:opened", ({ target }) => {
  const { sse } = target.querySelector("form").elements;
  sse.checked = sse.value === "sse";
});
