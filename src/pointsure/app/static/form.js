// A job's form, and starting a run from it.

import { ask } from "./api.js";
import { controlFor } from "./controls.js";
import { confirmed, fill, h } from "./dom.js";
import { formPlace } from "./places.js";

const MOST_NAMED = 12;
const DONE = { assess: "assessed", adjust: "adjusted", clean: "cleaned", register: "registered", measure: "measured", filter: "filtered", segment_predict: "labelled" };

export const fieldsOf = (form) => form.groups.flatMap((group) => group.fields);

// It asks before any file is replaced. `inTheWay` are those that an earlier try ran into.
export async function startRun(app, job, values, inTheWay = []) {
  if (inTheWay.length && !(await mayReplace(inTheWay))) return;
  try {
    app.open(await ask("runs", { job, values, replace: inTheWay }));
  } catch (error) {
    if (!error.answer?.replaces) throw error;
    await startRun(app, job, values, error.answer.replaces);
  }
}

function mayReplace(paths) {
  const rest = paths.length - MOST_NAMED, items = [...paths.slice(0, MOST_NAMED), rest > 0 && `and ${rest} more`].filter(Boolean);
  const content = [h("p", {}, "The job may write over what is already there:"), h("ul", { class: "names" }, items.map((path) => h("li", {}, path)))];
  return confirmed(paths.length > 1 ? "Replace these files?" : "Replace this file?", content, "Replace", "Choose another name");
}

export function formPage(app, form, values) {
  const keep = (typed) => history.replaceState(null, "", formPlace(form.job, typed));
  const [first, ...rest] = form.about;
  return h("div", { class: "sheet" },
    h("h1", {}, form.title), h("p", { class: "lead" }, first),
    rest.length > 0 && h("details", { class: "about" }, h("summary", {}, "How it works"), rest.map((text) => h("p", {}, text))),
    new JobForm(app, form, values, keep).element);
}

export class JobForm {
  constructor(app, form, values, onInput = (_typed) => {}) {
    this.app = app;
    this.form = form;
    this.rows = new Map(fieldsOf(form).map((field) => [field.name, fieldRow(field, values[field.name])]));
    this.problem = h("p", { class: "problem", role: "alert" });
    this.submit = h("button", { type: "submit", class: "primary" }, form.job === "view" ? "Open" : "Run");
    const rowsOf = (group) => group.fields.map((field) => this.rows.get(field.name).element);
    const isUsed = (group) => group.fields.some((field) => field.name in values);
    const [first, folded] = [false, true].map((is) => form.groups.filter((group) => group.folded === is));
    const fold = (group) => h("details", { open: isUsed(group) }, h("summary", {}, group.title), rowsOf(group));
    this.element = h("form", { novalidate: true, onsubmit: (event) => this.run(event) },
      first.map((group) => h("fieldset", {}, h("legend", {}, group.title), rowsOf(group))),
      folded.length > 0 && h("details", { class: "more", open: folded.some(isUsed) }, h("summary", {}, "More options"), folded.map(fold)),
      h("footer", {}, this.submit, this.problem));
    this.element.addEventListener("input", (event) => {
      this.rows.get(event.target.closest(".field").dataset.name).say("");
      this.proposeOutput();
      onInput(this.values());
    });
    this.proposed = values.output === undefined ? "" : this.proposal();
    if (values.output === undefined) this.proposeOutput();
  }

  values() {
    const typed = [...this.rows].map(([name, row]) => [name, row.value()]);
    return Object.fromEntries(typed.filter(([, value]) => (Array.isArray(value) ? value.some(Boolean) : value)));
  }

  // Beside the first input, and named after it.
  proposal() {
    const fields = fieldsOf(this.form), ending = fields.find((field) => field.name === "output")?.ending;
    const input = fields.find((field) => field.name === "after") ?? fields[0], [path] = [this.rows.get(input.name).value()].flat();
    if (ending == null || !path) return "";
    const stem = path.replace(/\/+$/, "").replace(/(\.copc)?\.[^./]*$/i, "") || "scan";
    return `${stem}-${DONE[this.form.job] ?? this.form.job.replaceAll("_", "-")}${ending}`;
  }

  // A name that the user has changed or deleted stays so.
  proposeOutput() {
    const input = this.rows.get("output")?.input;
    if (input?.value === this.proposed) input.value = this.proposed = this.proposal();
  }

  async run(event) {
    event.preventDefault();
    this.show({});
    this.submit.disabled = true;
    try {
      await startRun(this.app, this.form.job, this.values());
    } catch (error) {
      this.show(error.answer?.fields ?? { "": error.message });
    }
    this.submit.disabled = false;
  }

  // Each message stands by its field, which is unfolded. The first gets the focus.
  show(messages) {
    const wrong = [...this.rows].filter(([name]) => messages[name]).map(([, row]) => row.element);
    for (const [name, row] of this.rows) row.say(messages[name] ?? "");
    fill(this.problem, messages[""] ?? (wrong.length > 0 && `See the ${wrong.length > 1 ? "messages" : "message"} above.`));
    for (const fold of this.element.querySelectorAll("details")) fold.open ||= wrong.some((row) => fold.contains(row));
    wrong[0]?.querySelector("[id^=field-]").focus();
  }
}

function fieldRow(field, given) {
  const id = `field-${field.name}`, problem = h("p", { class: "problem", id: `problem-${field.name}` });
  const control = controlFor(field, given, { id, "aria-describedby": `problem-${field.name} help-${field.name}`, "aria-required": field.required && "true" });
  const element = h("div", { class: "field", "data-name": field.name },
    h("label", { for: id }, field.label, field.required && h("small", {}, "required")),
    h("div", {}, control.element, problem, h("p", { class: "help", id: `help-${field.name}` }, field.help)));
  const say = (message) => {
    problem.textContent = message;
    element.querySelector("[id^=field-]").setAttribute("aria-invalid", String(Boolean(message)));
  };
  return { ...control, element, say };
}
