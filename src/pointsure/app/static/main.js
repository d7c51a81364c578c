// The frame of the page: the list of runs, and which page stands beside it.

import { ask } from "./api.js";
import { fill, h, timeText } from "./dom.js";
import { formPage } from "./form.js";
import { homePage } from "./home.js";
import { presentPlace, runPlace } from "./places.js";
import { badge, isActive, RunPage } from "./run.js";

const BUSY_MS = 200, IDLE_MS = 3000;
const byId = (id) => document.getElementById(id);

class App {
  runs = [];
  /** @type {RunPage | null} */
  runPage = null;
  listed = "";
  asked = 0;
  timer = 0;

  constructor(about) {
    this.folder = about.folder;
    this.forms = new Map(about.forms.map((form) => [form.job, form]));
  }

  // Only the latest answer counts, or an old one could hide a run that has just started.
  async refresh() {
    const turn = ++this.asked;
    clearTimeout(this.timer);
    const runs = await ask("runs").catch(() => null);
    if (turn !== this.asked) return;
    byId("offline").hidden = Boolean(runs);
    this.runs = runs ?? this.runs;
    this.listRuns();
    const shown = this.runs.find((run) => run.id === this.runPage?.id);
    if (shown) this.runPage.update(shown);
    this.timer = setTimeout(() => this.refresh(), runs?.some(isActive) ? BUSY_MS : IDLE_MS);
  }

  open(run) {
    this.runs = [run, ...this.runs.filter((each) => each.id !== run.id)];
    location.hash = runPlace(run);
    this.refresh();
  }

  async route() {
    const { page, name, values } = presentPlace(), { hash } = location;
    // The address may name a run that another tab has just started.
    if (page === "run" && !this.runs.some((each) => each.id === name)) await this.refresh();
    if (hash !== location.hash) return;
    const run = page === "run" && this.runs.find((each) => each.id === name);
    const form = page === "new" && this.forms.get(name);
    this.runPage?.close();
    this.runPage = run ? new RunPage(this, run) : null;
    fill(byId("main"), this.runPage?.element ?? (form ? formPage(this, form, values) : homePage(this)));
    byId("main").scrollTop = 0;
    document.title = [run?.subject, (run || form)?.title, "pointsure"].filter(Boolean).join(" · ");
    this.listRuns();
  }

  listRuns() {
    const current = this.runPage?.id;
    const listed = JSON.stringify([current, this.runs.map((run) => [run.id, run.state, run.result])]);
    if (listed === this.listed) return;
    this.listed = listed;
    const link = (run) => h("a", { href: runPlace(run), "aria-current": run.id === current && "page" },
      h("b", {}, run.subject || run.title), h("span", {}, run.subject && run.title), h("time", {}, timeText(run.started)), badge(run));
    const items = this.runs.map((run) => h("li", {}, link(run)));
    fill(byId("runs"), items.length ? items : h("li", { class: "none" }, "Each run is kept here."));
  }
}

const about = await ask("about"), app = new App(about);
Object.assign(byId("folder"), { textContent: about.folder.split(/[\\/]/).at(-1) || about.folder, title: about.folder });
byId("version").textContent = `Version ${about.version}`;
await app.refresh();
addEventListener("hashchange", () => app.route());
await app.route();
// If this browser cannot draw, that is said where a cloud is opened.
if (!app.runPage) setTimeout(() => import("./viewer/viewer.js").then((viewer) => app.runPage || viewer.prepare()).catch(() => {}), BUSY_MS);
