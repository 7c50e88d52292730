// The rule editor: its examples, its Enter key, and keeping the what-if's answer in sight.
const [form, test, preview, verdict] = ["rule", "test", "preview", "verdict"].map((id) => document.getElementById(id));

// An example fills the test, as if it had been typed.
document.addEventListener("click", ({ target }) => {
  const example = target.closest("[data-example]")?.dataset.example;
  if (!example) return;
  test.value = example;
  test.dispatchEvent(new Event("input", { bubbles: true }));
  test.focus();
});

// A half-written rule matches more than its author means, so only the button saves.
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("input, select")) event.preventDefault();
});

// On a narrow screen the answer is below the form, so its first line is repeated at the screen's foot.
preview.addEventListener("htmx:afterSwap", ({ detail }) => {
  const line = preview.querySelector(".notice.warn, h2");
  verdict.hidden = "showsPreview" in detail.requestConfig.elt.dataset;
  verdict.className = line.matches(".warn") ? "notice warn" : "notice info";
  verdict.firstElementChild.textContent = line.textContent;
  if (verdict.hidden) preview.scrollIntoView({ block: "nearest" });
});
