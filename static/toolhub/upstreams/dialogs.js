// The button that opens the dialog hands over the transport as the box's value.
document.getElementById("edit-upstream")?.addEventListener("toolhub:opened", ({ target }) => {
  const { sse } = target.querySelector("form").elements;
  sse.checked = sse.value === "sse";
});

document.getElementById("upstream-auth")?.addEventListener("toolhub:opened", ({ target }) => {
  const fields = target.querySelector("form").elements;
  target.querySelector("details").open = Boolean(fields.oauth_client_id.value || fields.oauth_scope.value);
});
