// One finding: its figures, its parents, the heat map of its columns, and its filter.

class Detail {
  // Called when the reader asks to close the sheet.
  onDismiss = () => {};

  constructor(report) {
    this.report = report;
    const dialog = (this.dialog = byId("detail"));
    dialog.addEventListener("input", () => this.showFilter());
    dialog.addEventListener("mousedown", (event) => this.isOutside(event) && this.onDismiss());
    dialog.addEventListener("cancel", (event) => {
      event.preventDefault();
      this.onDismiss();
    });
    // A browser may close the sheet without asking.
    dialog.addEventListener("close", () => dialog.open || this.onDismiss());
    byId("close").addEventListener("click", () => this.onDismiss());
    byId("copy").addEventListener("click", () => copyFrom(byId("filter"), byId("copy")));
    byId("copy-link").addEventListener("click", () => copyFrom(byId("link"), byId("copy-link")));
  }

  // The scrollbar is the dialog's too, and so is the second press of the double click that opened it.
  isOutside({ target, detail, clientX, clientY }) {
    const { left, right, top, bottom } = this.dialog.getBoundingClientRect();
    const beside = clientX < left || clientX > right || clientY < top || clientY > bottom;
    return target === this.dialog && detail < 2 && beside && clientX < document.documentElement.clientWidth;
  }

  open(finding) {
    const { dialog } = this;
    this.finding = finding;
    dialog.className = finding.side;
    this.showFigures();
    this.showParents();
    showHeatMap(this.report.maps, finding);
    this.showFilter();
    if (!dialog.open) dialog.showModal();
    byId("detail-title").focus();
    scrollToOutline();
    dialog.scrollTop = 0;
  }

  close() {
    this.dialog.close();
  }

  showFigures() {
    const { finding } = this;
    const { score, check } = finding;
    const lead = this.report.findings[finding.under];
    const related = finding.members.length;
    const contents = {
      kind: [sideMark(finding.side), ` ${finding.side} ${finding.lead ? "lead" : "finding"}`],
      cause: [finding.cause && `By ${finding.cause}.`],
      title: [...cubeNodes(finding), ...groupTag(finding)],
      lead: lead
        ? ["Listed under the lead ", findingLink(lead), "."]
        : [related ? `This lead accounts for ${counted(related, "other finding")}.` : ""],
      value: [score.value],
      interval: [finding.interval && `95% interval ${finding.interval}`],
      expected: [score.expected],
      baseline: [score.baselineRows === null ? "" : counted(score.baselineRows, "row")],
      gap: [score.gap],
      p: [/\d/.test(finding.p) ? `adjusted p ${finding.p}` : finding.p],
      rows: [count(score.rows)],
      units: [finding.units],
      check: check ? [verdictBadge(check.verdict), ` ${verdictMeaning(check.verdict)} New data: ${check.phrase}.`] : [],
    };
    for (const [id, nodes] of Object.entries(contents)) byId(`detail-${id}`).replaceChildren(...nodes);
    byId("detail-sharpened").hidden = !finding.sharpened;
    byId("link").textContent = location.href;
    byId("link").hidden = true;
    byId("copy-link").textContent = "Copy link";
  }

  showParents() {
    const cubes = [this.finding, ...this.finding.parents];
    const finite = cubes.map((cube) => cube.score.skew).filter(Number.isFinite);
    const beyond = 1.5 * Math.max(1, ...finite);
    const skews = cubes.map((cube) => Math.min(cube.score.skew, beyond));
    const least = Math.min(0, ...skews);
    const span = Math.max(0, ...skews) - least;
    const percent = (length) => `${(100 * length) / span}%`;
    const rows = cubes.map((cube, at) => {
      const skew = skews[at];
      const style = `left: ${percent(Math.min(0, skew) - least)}; width: ${percent(Math.abs(skew))}`;
      const bar = element(
        "div",
        { class: "bar" },
        element("b", { style }),
        element("i", { class: "expected", style: `left: ${percent(-least)}` }),
      );
      const name = element("th", { scope: "row" }, ...cubeNodes(cube));
      const cells = [name, ...scoreCells(cube.score), element("td", { class: "roomy" }, bar)];
      return element("tr", { class: sideOf(cube.score) }, ...cells);
    });
    byId("parents").tBodies[0].replaceChildren(...rows);
  }

  showFilter() {
    const dialect = this.report.dialects[document.querySelector("[name=dialect]:checked").value];
    const clauses = [...this.finding.conditions.map(({ id }) => dialect.clauses[id]), ...dialect.covered[this.finding.arm]];
    byId("filter").textContent = dialect.opening + clauses.join(dialect.joiner) + dialect.closing;
    byId("copy").textContent = "Copy";
  }
}

async function copyFrom(source, button) {
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
  } catch {
    // A preview pane or a plain HTTP server may withhold the clipboard.
    source.hidden = false;
    source.scrollIntoView({ block: "center" });
    getSelection().selectAllChildren(source);
    button.textContent = "Now copy it";
  }
}
