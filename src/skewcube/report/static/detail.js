// One finding: its figures, its parents, the heat map of its columns, and its filter.

class Detail {
  constructor(report) {
    this.report = report;
    const dialog = byId("detail");
    dialog.addEventListener("input", () => this.showFilter());
    // Only the backdrop is the dialog's own: the sheet covers the rest.
    dialog.addEventListener("mousedown", (event) => event.target === dialog && dialog.close());
    byId("copy").addEventListener("click", () => this.copy());
  }

  open(finding) {
    this.finding = finding;
    const dialog = byId("detail");
    dialog.className = finding.side;
    this.showFigures();
    this.showParents();
    this.showMap();
    this.showFilter();
    if (dialog.open) byId("detail-title").focus();
    else dialog.showModal();
    // In a large map, the finding's cells may lie past the edge.
    byId("map").querySelector(".chosen")?.scrollIntoView({ block: "center", inline: "center" });
    dialog.scrollTop = 0;
  }

  showFigures() {
    const { finding } = this;
    const lead = this.report.findings[finding.under];
    const related = finding.members.length;
    const contents = {
      kind: [sideMark(finding.side), ` ${finding.side} ${finding.lead ? "lead" : "finding"}`],
      title: cubeNodes(finding),
      lead: lead
        ? ["Listed under the lead ", findingLink(lead), "."]
        : [related ? `This lead accounts for ${counted(related, "other finding")}.` : ""],
      value: [finding.value],
      interval: [`95% interval ${finding.interval}`],
      expected: [finding.expected],
      ratio: [ratioText(finding)],
      p: [/\d/.test(finding.p) ? `adjusted p ${finding.p}` : finding.p],
      rows: [count(finding.rows)],
      check: finding.verdict ? [verdictBadge(finding.verdict), ` New data: ${finding.checked}.`] : [],
    };
    for (const [id, nodes] of Object.entries(contents)) byId(`detail-${id}`).replaceChildren(...nodes);
  }

  showParents() {
    const cubes = [this.finding, ...this.finding.parents];
    const finite = cubes.map((cube) => cube.skew).filter(Number.isFinite);
    const beyond = 1.5 * Math.max(1, ...finite);
    const skews = cubes.map((cube) => Math.min(cube.skew, beyond));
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
      const kind = { class: skew > 0 ? "higher" : "lower" };
      return element("tr", kind, name, ...scoreCells(cube), element("td", {}, bar));
    });
    byId("parents").tBodies[0].replaceChildren(...rows);
  }

  showMap() {
    const { conditions } = this.finding;
    const on = (column) => conditions.find((condition) => condition.column === column);
    const map = conditions.length === 2 && this.report.maps.find((one) => one.columns.every(on));
    byId("map-section").hidden = !map;
    byId("no-map").hidden = Boolean(map) || conditions.length !== 2;
    if (!map) return;
    const [down, across] = map.columns.map((column, side) => map.inside[side][on(column).id]);
    const heading = (scope) => (label) => element("th", { scope }, element("bdi", {}, label));
    const rows = map.cells.map((line, row) => {
      const cells = line.map((cell, at) => heatCell(cell, down.includes(row) && across.includes(at)));
      return element("tr", {}, heading("row")(map.labels[0][row]), ...cells);
    });
    const names = ["→", "↓"].map((arrow, at) => element("div", {}, element("bdi", {}, map.columns[1 - at]), ` ${arrow}`));
    const head = element("tr", {}, element("td", {}, ...names), ...map.labels[1].map(heading("col")));
    byId("map").replaceChildren(element("thead", {}, head), element("tbody", {}, ...rows));
  }

  showFilter() {
    const dialect = this.report.dialects[document.querySelector("[name=dialect]:checked").value];
    const clauses = [...this.finding.conditions.map(({ id }) => dialect.clauses[id]), ...dialect.covered];
    byId("filter").textContent = dialect.opening + clauses.join(dialect.joiner) + dialect.closing;
    byId("copy").textContent = "Copy";
  }

  async copy() {
    try {
      await navigator.clipboard.writeText(byId("filter").textContent);
      byId("copy").textContent = "Copied";
    } catch {
      // A preview pane or a plain HTTP server may withhold the clipboard.
      getSelection().selectAllChildren(byId("filter"));
      byId("copy").textContent = "Selected: now copy it";
    }
  }
}

function heatCell(cell, chosen) {
  const outline = chosen ? "chosen" : "";
  if (!cell) return element("td", { class: `muted ${outline}`, "aria-label": "too small to show" }, "·");
  const [rows, finite, ratio] = cell;
  const skew = finite ?? Infinity;
  // Full colour at four times, or a quarter of, what was expected. Dark text stays readable on it.
  const strength = 55 * Math.min(1, Math.abs(Math.log2(1 + skew)) / 2);
  const style = `background: color-mix(in srgb, var(--sign) ${strength}%, white)`;
  const kind = `${skew > 0 ? "higher" : "lower"} ${outline}`;
  return element("td", { class: kind, style }, ratioText({ ratio }), element("small", {}, count(rows)));
}
