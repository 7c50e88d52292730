// The rule editor: its Enter key, its note on sign-offs, and keeping the what-if's answer in sight.
const [form, preview, verdict] = ["rule", "preview", "verdict"].map((id) => document.getElementById(id));

// A half-written rule matches more than its author means, so only the button saves.
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("input, select")) event.preventDefault();
});

// What a sign-off means is said only of a rule that is one.
function explainSignOff() {
  const { approvers, approvals } = form.elements;
  document.getElementById("sign-off-help").hidden = !approvers.value.trim() && approvals.value <= 1;
}
form.addEventListener("input", explainSignOff);
explainSignOff();

// On a narrow screen the answer is below the form, so its first line is repeated at the screen's foot.
preview.addEventListener("htmx:afterSwap", ({ detail }) => {
  const line = preview.querySelector(".notice.warn, h2");
  verdict.hidden = "showsPreview" in detail.requestConfig.elt.dataset;
  verdict.className = line.matches(".warn") ? "notice warn" : "notice info";
  verdict.firstElementChild.textContent = line.textContent;
  if (verdict.hidden) preview.scrollIntoView({ block: "nearest" });
});
