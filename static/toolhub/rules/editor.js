// An example fills the test, as if it had been typed.
const test = document.getElementById("test");

document.addEventListener("click", ({ target }) => {
  const example = target.closest("[data-example]")?.dataset.example;
  if (!example) return;
  test.value = example;
  test.dispatchEvent(new Event("input", { bubbles: true }));
  test.focus();
});
