// One row of the sentence form. Each control follows the one before it: subject, comparison, value.
const HINTS = { number: "a number", range: "a number", text: "a text", value: "a value", values: "a, b, c", texts: "a, b, c" };
let made = 0;

function fill(select, options, wanted) {
  select.replaceChildren(...options);
  select.value = wanted;
  if (select.selectedIndex < 0) select.selectedIndex = 0;
}

const including = (list, one) => (!one || list.includes(one) ? list : [...list, one]);

export class Clause {
  /** `row` is as the server gives it, or just a `field`. */
  constructor(template, offer, row) {
    this.element = template.content.firstElementChild.cloneNode(true);
    const find = (selector) => this.element.querySelector(selector);
    for (const name of ["field", "attribute", "operator", "upper", "kind", "missing"]) this[name] = find(`[name=${name}]`);
    [this.typed, this.picked, this.list, this.hint] = ["[data-typed]", "[data-picked]", "datalist", "[data-hint]"].map(find);
    this.orMissing = find("[data-missing] input");
    this.list.id = `clause-values-${++made}`;
    this.typed.setAttribute("list", this.list.id);
    this.attribute.value = row.attribute ?? "";
    this.typed.value = row.value ?? "";
    this.upper.value = row.upper ?? "";
    this.orMissing.checked = Boolean(row.missing);
    this.choice = row.choice;
    this.follow(offer, row.field ?? "");
    // What was stored keeps its meaning, whatever the schema says now.
    if (row.operator) this.showOperators(row.operator);
    this.kind.value = (row.operator && ["value", "values"].includes(this.takes) ? row.kind : this.choice?.kind) ?? "";
    this.element.addEventListener("input", ({ target }) => this.changed(target));
  }

  get takes() {
    return this.offer.operators[this.operator.value]?.takes ?? "nothing";
  }

  /** A subject that the new offer lacks stays, so that changing the tool loses no clause. */
  follow(offer, field = this.field.value) {
    this.offer = offer;
    const offered = Object.values(offer.groups).flat();
    const groups = Object.entries(offer.groups);
    const kept = field && !offered.some((each) => each.field === field) ? [this.choice] : [];
    if (kept.length) groups.unshift(["In this sentence", kept]);
    this.choices = new Map([...offered, ...kept].map((each) => [each.field, each]));
    const options = groups.map(([label, choices]) => {
      const group = Object.assign(document.createElement("optgroup"), { label });
      group.append(...choices.map((each) => new Option(each.label, each.field)));
      return group;
    });
    fill(this.field, [new Option("always, or choose…", ""), ...options], field);
    const before = this.choice;
    this.choice = this.choices.get(field);
    if (this.choice?.kind !== before?.kind) this.kind.value = this.choice?.kind ?? "";
    this.showOperators(this.operator.value);
  }

  changed(control) {
    if (control === this.field) {
      const before = this.choice;
      this.choice = this.choices.get(this.field.value);
      this.kind.value = this.choice?.kind ?? "";
      // A value that was meant for another kind of thing would only mislead.
      const isAlike = before && this.choice?.kind === before.kind && !before.closed && !this.choice.closed;
      const keeps = isAlike && this.typed.value && this.choice.operators.includes(this.operator.value);
      if (!keeps) this.typed.value = this.upper.value = "";
      this.orMissing.checked &&= Boolean(keeps && this.choice.optional);
      this.showOperators(keeps ? this.operator.value : "");
    } else if (control === this.picked) this.typed.value = this.picked.value;
    else this.showValue({ keepsUnlisted: control !== this.operator });
  }

  showOperators(wanted) {
    const words = this.choice ? including(this.choice.operators, wanted) : [];
    // A select with no option posts nothing, and the rows' fields would fall out of step.
    fill(this.operator, (words.length ? words : [""]).map((each) => new Option(each.replace(/,$/, ""), each)), wanted);
    this.showValue();
  }

  /** A stored value that is not among the subject's own is listed with them, unless `keepsUnlisted` is false. */
  showValue({ keepsUnlisted = true } = {}) {
    const { choice, takes } = this;
    const names = this.offer.operators[this.operator.value]?.names;
    const values = (names ? this.offer.names[names] : choice?.values) ?? [];
    const picks = names === "access" || (Boolean(choice?.closed) && takes === "value");
    if (picks) {
      fill(this.picked, including(values, keepsUnlisted && this.typed.value).map((each) => new Option(each)), this.typed.value);
      this.typed.value = this.picked.value;
    }
    (picks ? this.picked : this.typed).name = "value";
    (picks ? this.typed : this.picked).removeAttribute("name");
    this.picked.hidden = !picks;
    this.typed.hidden = picks || takes === "nothing";
    this.typed.placeholder = this.operator.value.endsWith("folder") ? "/srv/shared" : (HINTS[takes] ?? "");
    // In a list, each suggestion goes on from what is typed already.
    const typed = ["values", "texts"].includes(takes) ? (this.typed.value.match(/^.*, */s)?.[0] ?? "") : "";
    const suggested = values.map((each) => typed + each);
    if (String(suggested) !== this.suggested) this.list.replaceChildren(...suggested.map((each) => new Option(each)));
    this.suggested = String(suggested);

    this.operator.hidden = !choice;
    this.attribute.hidden = !choice?.named;
    this.attribute.placeholder = choice?.named ?? "";
    this.upper.hidden = this.upper.previousElementSibling.hidden = takes !== "range";
    const asksPresence = ["is given", "is missing"].includes(this.operator.value);
    this.orMissing.parentElement.hidden = asksPresence || !(choice?.optional || this.orMissing.checked);
    this.missing.value = this.orMissing.checked ? "yes" : "";
    this.hint.textContent = this.hint.title = choice?.hint ?? "";
    this.hint.hidden = !choice?.hint;
  }

  /** Only the second row chooses between "and" and "or". Those after it repeat the word. */
  place(position, join, isAlone) {
    const [lead, select] = ["[data-lead]", "[data-join]"].map((each) => this.element.querySelector(each));
    select.value = join;
    select.hidden = position !== 1;
    lead.textContent = position === 1 ? "" : position ? select.selectedOptions[0].text : "when";
    this.element.ariaLabel = `Clause ${position + 1}`;
    this.field.options[0].text = isAlone ? "always, or choose…" : "choose…";
    this.element.querySelector("[data-remove]").classList.toggle("unseen", isAlone && !this.field.value);
  }
}
