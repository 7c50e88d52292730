// The preview follows the choices, so that its button never stands beside another file's changes.
const form = document.getElementById("import");

// A file that was mended and chosen again under the same name must count as a change.
form.elements.file.addEventListener("click", ({ target }) => {
  target.value = "";
  document.getElementById("preview").replaceChildren();
});

form.addEventListener("change", () => {
  document.getElementById("preview").replaceChildren();
  if (form.checkValidity()) form.requestSubmit();
});
