// A new webhook's answer is its secret, which lands behind the dialog, above any earlier ones.
document.getElementById("secret").addEventListener("htmx:afterSwap", () => {
  const secret = document.querySelector("#secret input");
  const dialog = document.getElementById("add-destination");
  if (!secret || !dialog.open) return;
  dialog.querySelector("form").reset();
  dialog.close();
  secret.select();
});

document.getElementById("change-destination").addEventListener("toolhub:opened", ({ target }) => {
  const { chosen, topics } = target.querySelector("form").elements;
  for (const box of topics) box.checked = chosen.value.split(" ").includes(box.value);
});
