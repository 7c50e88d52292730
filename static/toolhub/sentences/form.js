// A test has two faces, its clauses and its CEL. The field `style` names the one that was changed last, and so
// counts. The server writes the other from it.
import { Clause } from "./clause.js";

const PAUSE_MS = 150;

class SentenceForm {
  constructor(area) {
    this.area = area;
    this.form = area.closest("form");
    const find = (selector) => this.form.querySelector(selector);
    [this.rows, this.inCel, this.aside] = ["[data-rows]", "[data-in-cel]", "[data-aside]"].map(find);
    [this.style, this.join, this.showsCel] = ["[name=style]", "[name=join]", "[data-show-cel]"].map(find);
    [this.add, this.cel] = ["[data-add]", "[data-cel] textarea"].map(find);
    const { offer, sentence, first } = JSON.parse(area.dataset.sentence);
    Object.assign(this, { offer, first, asked: 0, scope: this.chosenScope() });
    this.show(sentence ?? null);
    this.showsCel.checked = !sentence?.rows.length;

    this.form.addEventListener("input", ({ target }) => this.changed(target));
    this.form.addEventListener("click", ({ target }) => this.pressed(target.closest("button")));
    area.addEventListener("focusin", () => (area.style.height = ""));
    // Before whatever else reads the form as its dialog opens.
    document.addEventListener("toolhub:opened", ({ target }) => target.contains(area) && this.opened(), { capture: true });
  }

  chosenScope() {
    return JSON.stringify(["tool", "namespace"].map((name) => this.form.elements[name]?.value.trim()));
  }

  opened() {
    const isNew = this.style.value === "simple";
    this.area.style.height = "";
    this.aside.hidden = true;
    this.showsCel.checked = !isNew;
    this.show(isNew ? { join: "all", rows: [{ field: this.first }] } : null);
    this.translateSoon(0);
  }

  /** Null is CEL that no sentence says. */
  show(sentence) {
    const rows = sentence?.rows.length ? sentence.rows : [{}];
    this.clauses = rows.map((row) => this.newClause(row));
    this.rows.replaceChildren(...this.clauses.map(({ element }) => element));
    this.join.value = sentence?.join ?? "all";
    this.rows.hidden = this.add.disabled = this.showsCel.disabled = !sentence;
    this.inCel.hidden = Boolean(sentence);
    if (!sentence) this.showsCel.checked = true;
    this.rows.inert = false;
    this.arrange();
  }

  newClause(row) {
    return new Clause(this.area.querySelector("template"), this.offer, row);
  }

  arrange() {
    this.clauses.forEach((clause, position) => clause.place(position, this.join.value, this.clauses.length === 1));
  }

  changed(control) {
    if (control === this.showsCel) this.wantsCel = this.showsCel.checked;
    else if (control === this.cel) {
      this.style.value = "cel";
      this.wantsCel = true;
      // The clauses are out of date until the answer comes, and it must not move what is under the hand.
      this.rows.inert = this.add.disabled = true;
      this.area.style.height ||= `${this.area.offsetHeight}px`;
      this.translateSoon();
    } else if (this.area.contains(control)) {
      if ("join" in control.dataset) this.join.value = control.value;
      this.style.value = "simple";
      this.showsCel.checked &&= Boolean(this.wantsCel);
      this.area.style.height = "";
      this.arrange();
      this.translateSoon();
    } else if (["tool", "namespace"].includes(control.name)) this.translateSoon();
  }

  pressed(button) {
    const does = button?.dataset ?? {};
    let source = this.area;
    if ("add" in does) {
      this.clauses.push(this.newClause({}));
      this.rows.append(this.clauses.at(-1).element);
      this.clauses.at(-1).field.focus();
    } else if ("remove" in does) {
      this.clauses = this.clauses.filter(({ element }) => !element.contains(button));
      button.closest(".clause").remove();
      if (!this.clauses.length) this.show({ join: "all", rows: [] });
      this.add.focus();
    } else if ("afresh" in does) {
      this.aside.querySelector("code").textContent = this.cel.value;
      this.aside.hidden = !this.cel.value.trim();
      this.cel.value = "";
      this.wantsCel = false;
      this.show({ join: "all", rows: [] });
      this.clauses[0].field.focus();
    } else if ("bringBack" in does || "example" in does) {
      // What it replaces is set aside in its turn.
      const [kept, replaced] = [this.aside.querySelector("code"), this.cel.value.trim()];
      this.cel.value = does.example ?? kept.textContent;
      if (!("example" in does) || (replaced && replaced !== this.example)) {
        kept.textContent = replaced;
        this.aside.hidden = !replaced;
      }
      this.example = does.example;
      this.showsCel.checked = true;
      this.cel.focus();
      source = this.cel;
    } else return;
    source.dispatchEvent(new Event("input", { bubbles: true }));
    this.area.style.height = ""; // nobody is typing, so the new clauses may take the room that they need
  }

  translateSoon(delay = PAUSE_MS) {
    const turn = ++this.asked;
    setTimeout(() => turn === this.asked && this.translate(turn), delay);
  }

  async translate(turn) {
    const [body, scope] = [new URLSearchParams(new FormData(this.form)), this.chosenScope()];
    body.set("cel", this.cel.value);
    if (scope !== this.scope) body.set("offer", "yes");
    const headers = { ...JSON.parse(document.body.getAttribute("hx-headers")), "HX-Request": "true" };
    const answer = await fetch(this.area.dataset.path, { method: "POST", body, headers })
      .then((reply) => (reply.ok ? reply.json() : null))
      .catch(() => null);
    if (turn !== this.asked) return;
    // The preview beside it reports a server that does not answer. What was typed still counts.
    if (!answer) return this.rows.inert && this.show(null);
    if (answer.offer) {
      Object.assign(this, { offer: answer.offer, scope });
      for (const clause of this.clauses) clause.follow(this.offer);
      this.arrange();
    }
    if ("cel" in answer) this.cel.value = answer.cel;
    if ("sentence" in answer && (this.rows.inert || this.rows.hidden)) this.show(answer.sentence);
  }
}

for (const area of document.querySelectorAll("[data-sentence]")) new SentenceForm(area);
