// The first page: what to do, and the clouds that are here.

import { ask } from "./api.js";
import { button, fill, h, sizeText } from "./dom.js";
import { startRun } from "./form.js";
import { suits, trailTo } from "./picker.js";
import { formPlace } from "./places.js";

const MOST_FILES = 50;

export function homePage(app) {
  const forms = [...app.forms.values()], files = h("section", { id: "files" });
  const link = (form) => h("a", { href: formPlace(form.job), "data-job": form.job }, h("b", {}, form.title), h("span", {}, form.about[0]));
  const [view, ...main] = forms.filter((form) => form.is_main);
  listClouds(app, files);
  return h("div", { class: "sheet wide" },
    h("h1", {}, "What do you want to do?"),
    h("div", { class: "jobs" }, [...main, view].map(link)),
    h("details", { class: "more" }, h("summary", {}, "More jobs"), h("div", { class: "jobs" }, forms.filter((form) => !form.is_main).map(link))),
    files);
}

async function listClouds(app, section, path = "") {
  const entries = await ask("files", { path }).catch(() => []), problem = h("p", { class: "problem", role: "alert" });
  const folders = entries.filter((entry) => entry.is_folder), names = new Set(entries.map((entry) => entry.name));
  const clouds = entries.filter((entry) => !entry.is_folder && suits("scans", entry.name));
  const enter = (inner) => listClouds(app, section, inner);
  const start = (job, values) => () => startRun(app, job, values).catch((error) => fill(problem, error.message));
  const folderRow = (entry) => h("li", {}, button(h("b", { class: "is-folder" }, entry.name), () => enter(entry.path), { class: "row" }));
  const cloudRow = (entry) => h("li", {}, h("b", {}, entry.name), h("span", {}, sizeText(entry.bytes)),
    h("a", { class: "button", href: formPlace("assess", { scan: [entry.path] }) }, "Check accuracy"),
    button(names.has(`${entry.name}.json`) ? "Open result" : "Look", start("view", { cloud: [entry.path] }), { class: "look" }));
  const rest = clouds.length - MOST_FILES;
  fill(section,
    h("h2", { class: "trail" }, "Scans in ", trailTo(path, app.folder, enter)),
    h("ul", { class: "rows" }, folders.slice(0, MOST_FILES).map(folderRow), clouds.slice(0, MOST_FILES).map(cloudRow)),
    rest > 0 && h("p", { class: "soft" }, `There are ${rest} more. Choose a job to pick from all of them.`),
    !clouds.length && !path && h("div", { class: "empty" },
      h("p", {}, folders.length ? "There are no scans at the top of this folder." : "There are none yet. Copy your scans here, and load the page again."),
      button(app.forms.get("demo").title, start("demo", {}), { class: "primary" })),
    problem);
}
