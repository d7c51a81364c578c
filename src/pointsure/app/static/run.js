// One run: its progress, what went wrong, or its result beside the viewer.

import { address, ask } from "./api.js";
import { button, confirmed, durationText, fill, h, timeText } from "./dom.js";
import { fieldsOf, JobForm, startRun } from "./form.js";
import { formPlace } from "./places.js";

// Not "failed", which a surveyor would take for the verdict.
const STATES = { waiting: "Waiting", running: "Running", done: "Done", failed: "Error", cancelled: "Cancelled", interrupted: "Interrupted" };
const ENDINGS = {
  cancelled: "You cancelled this run.",
  interrupted: "The app was stopped before this run had ended.",
};
const COMPILING = "The first run of a job takes a minute or two longer, while pointsure compiles parts of itself for this machine.";

export const isActive = (run) => ["waiting", "running"].includes(run.state);

export function badge(run) {
  const verdict = !isActive(run) && run.result;
  return h("i", { class: `badge ${verdict || run.state}` }, verdict || STATES[run.state]);
}

export class RunPage {
  shown = { state: null, pages: 0, scenes: 0, told: "" };
  viewer = null;
  closed = false;

  constructor(app, run) {
    this.app = app;
    this.id = run.id;
    this.form = app.forms.get(run.job);
    this.head = h("header");
    this.stages = h("div", { class: "stages" });
    this.clock = h("span", { class: "soft" });
    this.cancel = button("Cancel", () => this.stop(), { id: "cancel" });
    this.progress = h("section", { class: "progress", "aria-label": "Progress" }, this.stages, this.clock, this.cancel);
    this.notes = h("div", { class: "notes" });
    this.report = h("iframe", { title: "The result", hidden: true, onload: () => this.linkFindings() });
    this.stage = h("div", { class: "viewing", hidden: true });
    this.body = h("div", { class: "result" }, this.report, divider(this.report), this.stage);
    this.element = h("div", { class: "run" }, this.head, this.progress, this.notes, this.body);
    this.update(run);
  }

  update(run) {
    const before = this.shown, told = JSON.stringify([run.state, run.message, run.notices, run.compiles, run.written, run.pages]);
    this.shown = { state: run.state, pages: run.pages, scenes: run.scenes, told };
    this.element.dataset.state = run.state;
    this.element.classList.toggle("has-result", run.pages + run.scenes > 0);
    this.showProgress(run);
    if (told !== before.told) this.showRecord(run);
    if (run.state !== before.state && !isActive(run) && !run.answered) this.showForm(run);
    if (run.pages !== before.pages) {
      const frame = this.report.contentWindow, url = address(`runs/${run.id}/page`);
      if (frame) frame.location.replace(url); // Setting src would add a step to Back.
      else this.report.src = url;
      this.report.hidden = false;
    }
    if (run.scenes !== before.scenes) this.showCloud();
  }

  close() {
    this.closed = true;
    this.viewer?.close();
  }

  async stop() {
    Object.assign(this.cancel, { disabled: true, textContent: "Cancelling…" });
    await ask(`runs/${this.id}/cancel`, {}).catch(() => {});
    this.app.refresh();
  }

  showProgress(run) {
    const idle = run.state === "waiting" ? "Waiting for the job before it" : "Working";
    const stages = run.stages.length ? run.stages : [{ title: idle, share: 0 }];
    this.progress.hidden = !isActive(run);
    this.clock.textContent = durationText(run.seconds);
    // The bars are kept, so that one with no share keeps moving.
    while (this.stages.children.length > stages.length) this.stages.lastChild.remove();
    stages.forEach(({ title, share }, n) => {
      const [text, bar] = (this.stages.children[n] ?? this.stages.appendChild(h("label", {}, h("span"), h("progress")))).children;
      text.textContent = title;
      if (share) bar.value = share;
      else bar.removeAttribute("value");
    });
  }

  showRecord(run) {
    const when = [timeText(run.started), !isActive(run) && durationText(run.seconds)].filter(Boolean).join(" · ");
    const wrote = run.written.length > 0 && h("details", { id: "written" },
      h("summary", {}, `Wrote ${run.written[0]}`, run.written.length > 1 && ` and ${run.written.length - 1} more`),
      h("ul", { class: "names" }, run.written.map((path) => h("li", {}, path))));
    fill(this.head,
      h("div", { class: "title" }, h("h1", {}, run.subject || run.title), badge(run), h("span", { class: "soft" }, run.subject && `${run.title} · `, when)),
      h("div", { class: "actions" }, this.actions(run)),
      run.command && h("div", { class: "record" }, commandLine(run.command, this.app.folder), wrote));
    // Once there is a report, the warnings are in it.
    const notices = [...(run.answered && run.pages ? [] : run.notices), ...(run.compiles && isActive(run) ? [COMPILING] : [])];
    const trouble = run.message || ENDINGS[run.state];
    const again = () => startRun(this.app, run.job, run.values, run.in_the_way).catch((error) => fill(this.notes, h("p", { class: "trouble" }, error.message)));
    fill(this.notes,
      trouble && h("p", { class: `trouble ${run.state}`, role: "alert" }, h("span", {}, trouble), run.in_the_way.length > 0 && button("Replace it…", again)),
      notices.map((text) => h("p", { class: "notice" }, text)));
  }

  actions(run) {
    if (isActive(run)) return [];
    const hasReport = (form) => fieldsOf(form).some((field) => field.name === "report");
    const cloud = run.job === "view" ? run.values.cloud : run.scenes > 0 && run.job !== "demo" && run.values.output && [run.values.output];
    const next = [...this.app.forms.values()].filter((form) => fieldsOf(form)[0].control === "clouds" && form.job !== "view" &&
      (form.job !== "report" || (run.pages > 0 && (run.job === "view" || hasReport(this.form)))));
    const onchange = ({ target }) => {
      // Without these, the next job would read the cloud otherwise than the viewer did.
      const reading = { units: run.units ?? undefined, columns: run.job === "view" ? run.values.columns : undefined };
      location.hash = formPlace(target.value, { [fieldsOf(this.app.forms.get(target.value))[0].name]: cloud, ...reading });
    };
    return [
      run.pages > 0 && h("a", { class: "button", href: address(`runs/${run.id}/report`), target: "_blank", rel: "noopener" }, "Open as a page"),
      run.answered && cloud && h("select", { "aria-label": "Use this cloud in another job", onchange },
        h("option", { value: "", hidden: true }, "Use this cloud to…"), next.map((form) => h("option", { value: form.job }, form.title))),
      run.answered && h("a", { class: "button", href: formPlace(run.job, { output: "", ...run.values }) }, "Change and repeat"),
      button("Remove", () => this.forget()),
    ];
  }

  async forget() {
    const content = h("p", {}, "This removes it from the list, with the copy that the viewer reads. The files that it wrote stay.");
    if (!(await confirmed("Remove this run?", content, "Remove", "Keep"))) return;
    await ask(`runs/${this.id}`, undefined, "DELETE").catch(() => {});
    location.hash = "#/";
    this.app.refresh();
  }

  showForm(run) {
    const form = new JobForm(this.app, this.form, { output: "", ...run.values });
    fill(this.body, h("div", { class: "sheet" }, form.element));
    if (run.field_at_fault) form.show({ [run.field_at_fault]: run.message });
  }

  // A later scene only brings more colours, so the view stays where it is.
  async showCloud() {
    this.stage.hidden = false;
    this.loading = (this.loading ?? Promise.resolve()).then(async () => {
      const [{ Viewer }, scene] = await Promise.all([import("./viewer/viewer.js"), ask(`runs/${this.id}/scene`)]);
      if (this.closed) return;
      if (this.viewer) return this.viewer.describe(scene);
      this.viewer = await Viewer.open(this.stage, address(`runs/${this.id}/cloud`), scene, () => !this.closed);
      this.linkFindings();
    }).catch((error) => fill(this.stage, h("p", { class: "trouble", role: "alert" }, `The cloud cannot be shown. ${error.message}`)));
  }

  // The report is the client's own, without its scripts. Its findings lead to this viewer.
  linkFindings() {
    const page = this.report.contentDocument;
    if (!page?.body || !this.viewer) return;
    page.body.classList.add("is-live");
    for (const jump of page.querySelectorAll("button.jump")) {
      const { name, box, field, reach, only } = jump.dataset, tag = jump.textContent;
      const finding = { tag, name: name ?? tag, box: JSON.parse(box), field, reachM: Number(reach ?? 0), only: JSON.parse(only ?? "null") };
      Object.assign(jump, { disabled: false, onclick: () => this.viewer.goTo(finding) });
    }
    // So does a link to a finding's row, such as its pin on a map.
    for (const link of page.querySelectorAll("a[href^='#region-']")) {
      link.onclick = () => page.getElementById(link.getAttribute("href").slice(1))?.querySelector("button.jump")?.click();
    }
  }
}

// Drag it, or use the arrows, to give the report more room or less.
function divider(pane) {
  const resize = (width) => {
    pane.style.setProperty("--width", `${width}px`);
  };
  return h("div", {
    class: "divider", role: "separator", tabindex: 0, "aria-orientation": "vertical", "aria-label": "Width of the result",
    onpointerdown: (event) => event.target.setPointerCapture(event.pointerId),
    onpointermove: (event) => event.target.hasPointerCapture(event.pointerId) && resize(event.clientX - pane.getBoundingClientRect().left),
    onkeydown: ({ key }) => resize(pane.offsetWidth + ({ ArrowLeft: -40, ArrowRight: 40 }[key] ?? 0)),
  });
}

function commandLine(command, folder) {
  const words = command.split(" ").map((word, n) => [n > 0 && " ", h("span", {}, word)]); // So that no line ends inside a flag.
  const code = h("code", { id: "command", title: `This repeats the run in a terminal, in ${folder}` }, words);
  const copy = button("Copy", async () => {
    getSelection().selectAllChildren(code);
    copy.textContent = await navigator.clipboard.writeText(command).then(() => "Copied", () => "Selected");
  }, { class: "link" });
  return h("p", { class: "command" }, h("span", { class: "soft" }, "Command"), code, copy);
}
