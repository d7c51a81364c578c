// Choosing files of the app's folder.

import { ask } from "./api.js";
import { button, fill, h, modal, sizeText, whole } from "./dom.js";

const SCANS = /\.(las|laz|e57|ply|pcd|pts|ptx|xyz)$/i;
const BY_PRODUCTS = /\.(json|html?|qml|tiff?|gpkg|png|jpe?g|pdf|bcf)$|\.(laz|las|ply|pcd)\..+$/i;
const MOST_ROWS = 2000;

// It only tidies the list. The job decides what it can read.
export function suits(wanted, name) {
  if (wanted === "scans") return SCANS.test(name);
  if (wanted === "clouds") return SCANS.test(name) || !BY_PRODUCTS.test(name);
  return !SCANS.test(name) && (/\.matrix\.txt$/.test(name) || !BY_PRODUCTS.test(name));
}

// A button for each folder on the way from the app's own to this one.
export function trailTo(path, topName, enter) {
  const parts = path.split("/").filter(Boolean);
  return [topName, ...parts].map((name, n) => button(name, () => enter(parts.slice(0, n).join("/"))));
}

// Resolves with a list of paths, or with null. `wanted` is "clouds", which may be a folder, or "file".
export function pickFiles({ title, wanted, several, start = "" }) {
  return modal(title, (close) => {
    const chosen = new Set(), trail = h("nav", { class: "trail", "aria-label": "Folder" }), list = h("ul", { class: "rows files" });
    const every = h("input", { type: "checkbox", onchange: () => enter(here) });
    const take = button("Choose", () => close([...chosen]), { class: "primary", disabled: true });
    let here = "";

    function row(entry) {
      if (entry.is_folder) return h("li", {}, button([h("b", { class: "is-folder" }, entry.name)], () => enter(entry.path), { class: "row" }));
      const tick = h("input", { type: "checkbox", "aria-label": `Add ${entry.name}`, checked: chosen.has(entry.path), onchange: () => toggle(entry.path) });
      const name = [h("b", {}, entry.name), h("span", {}, sizeText(entry.bytes))];
      return h("li", {}, several && tick, button(name, () => (chosen.size ? tick.click() : close([entry.path])), { class: "row" }));
    }

    function toggle(path) {
      if (!chosen.delete(path)) chosen.add(path);
      Object.assign(take, { disabled: !chosen.size, textContent: chosen.size > 1 ? `Choose ${chosen.size} files` : "Choose" });
    }

    async function enter(path) {
      here = path;
      const note = (text) => h("li", { class: "soft" }, text);
      fill(trail, trailTo(path, "The app's folder", enter));
      try {
        const entries = await ask("files", { path });
        const shown = entries.filter((entry) => entry.is_folder || every.checked || suits(wanted, entry.name));
        if (here !== path) return;
        fill(list, shown.slice(0, MOST_ROWS).map(row), !shown.length && note("Nothing here suits this field."),
          shown.length > MOST_ROWS && note(`${whole(shown.length - MOST_ROWS)} more are not listed. Take the whole folder, or type a name.`));
      } catch (error) {
        fill(list, note(error.message));
      }
    }

    enter(start);
    return [trail, list, h("footer", {}, h("label", {}, every, " Show every file"), button("Cancel", () => close(null)),
      wanted === "clouds" && button("Take this whole folder", () => close([here || "."])), several && take)];
  });
}
