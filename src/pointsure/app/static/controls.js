// One control for each kind of option. Each has its `element`, and a `value` as the app takes it.

import { button, fill, h } from "./dom.js";
import { pickFiles } from "./picker.js";

const parentOf = (path = "") => path.split("/").slice(0, -1).join("/");
const textBox = (attributes) => h("input", { type: "text", autocomplete: "off", spellcheck: "false", ...attributes });

export function controlFor(field, given, attributes) {
  if (["file", "clouds", "pairs"].includes(field.control)) return paths(field, [given ?? []].flat(), attributes);
  if (field.control === "flag") {
    const element = h("input", { type: "checkbox", checked: Boolean(given), ...attributes });
    return { element, value: () => element.checked };
  }
  if (field.control === "lines") {
    const element = h("textarea", { rows: 2, spellcheck: "false", placeholder: "one on each line", ...attributes }, [given ?? []].flat().join("\n"));
    return { element, value: () => element.value.split("\n") };
  }
  if (field.control === "choice") {
    const usual = h("option", { value: "" }, field.usual ? `Default: ${field.usual}` : "None");
    const element = h("select", attributes, usual, field.choices.map((word) => h("option", { selected: word === given }, word)));
    return { element, value: () => element.value };
  }
  // Not of the type number, which would drop what it cannot read, and say nothing.
  const input = textBox({ value: given, placeholder: field.usual, inputmode: field.control === "number" && "decimal", ...attributes });
  const element = h("div", { class: `line ${field.control}` }, input, field.unit && h("span", { class: "unit" }, field.unit));
  return { element, input, value: () => input.value };
}

// A row for each path. Pairs are rows too: a scan, and then its reference.
function paths(field, given, attributes) {
  const element = h("div", { class: "paths" }), step = field.control === "pairs" ? 2 : 1;
  const value = () => [...element.querySelectorAll("input")].map((input) => input.value);

  function show(list) {
    const count = step * Math.max(Math.ceil(list.length / step), 1), rows = Array.from({ length: count }, (_, n) => list[n] ?? "");
    const more = button(step > 1 ? "Add a pair" : "Add more", () => (step > 1 ? change([...value(), "", ""]) : browse(rows.length)), { class: "link" });
    fill(element, rows.map((path, n) => row(path, n, count)), field.several && (step > 1 || rows[0]) && more);
  }

  function change(list) {
    show(list);
    element.dispatchEvent(new Event("input", { bubbles: true }));
  }

  async function browse(n) {
    const wanted = field.control === "file" ? "file" : "clouds", start = parentOf(value()[n] || value()[0]);
    const picked = await pickFiles({ title: field.label, wanted, several: field.several && step === 1, start });
    if (picked) change(replaced(value(), n, 1, ...picked));
    element.querySelector("input").focus();
  }

  function row(path, n, count) {
    const role = step > 1 ? ["scan", "its reference"][n % 2] : "", first = n - (n % step);
    const own = n ? { "aria-label": `${field.label} ${n + 1}` } : attributes;
    return h("div", { class: "line" },
      textBox({ value: path, placeholder: role || field.usual, ...own }),
      count > step && button("×", () => change(replaced(value(), first, step)), { "aria-label": `Remove ${path}` }),
      button("Choose…", () => browse(n), { "aria-label": `Choose: ${field.label}` }));
  }

  show(given);
  return { element, value };
}

const replaced = (list, at, count, ...items) => [...list.slice(0, at), ...items, ...list.slice(at + count)];
