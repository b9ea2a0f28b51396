// The table of all findings: searching, filtering, sorting, folding and paging.

const PAGE_ROWS = 25;
const PRINTED_ROWS = 1000;

const printedNumber = (text) => parseFloat(text.replace(/[,< ]/g, "")) || 0;
const SORT_KEYS = {
  cube: (finding) => finding.text,
  rows: (finding) => finding.rows,
  value: (finding) => printedNumber(finding.value),
  expected: (finding) => printedNumber(finding.expected),
  skew: (finding) => finding.skew,
  p: (finding) => printedNumber(finding.p),
  verdict: (finding) => finding.verdict,
};
const ASCENDING_FIRST = new Set(["cube", "p", "verdict"]);
const compareText = new Intl.Collator("en", { numeric: true }).compare;

class FindingsTable {
  // Called with the findings that pass the controls, whenever those change.
  onFilter = () => {};

  constructor(report) {
    this.findings = report.findings;
    this.sorted = report.findings;
    this.unfolded = new Set();
    this.boxed = null;
    this.page = 0;
    this.fillChoices("column", report.conditions.map((condition) => condition.column));
    this.fillChoices("verdict", report.findings.map((finding) => finding.verdict));
    this.listen();
    this.filter();
  }

  fillChoices(id, names) {
    if (!byId(id)) return;
    const choices = [...new Set(names)].sort(compareText);
    byId(id).append(...choices.map((name) => new Option(name, name)));
  }

  listen() {
    const controls = ["search", "column", "sign", "verdict"].map(byId).filter(Boolean);
    for (const control of controls) control.addEventListener("input", () => this.filter());
    byId("fold").addEventListener("input", () => this.show(0));
    byId("clear").addEventListener("click", () => {
      for (const control of controls) control.value = "";
      this.filter();
    });
    byId("previous").addEventListener("click", () => this.turn(-1));
    byId("next").addEventListener("click", () => this.turn(1));
    byId("findings").addEventListener("click", (event) => {
      const { sort, unfold } = event.target.dataset;
      if (sort) this.sortBy(sort, event.target.parentElement);
      if (unfold) this.toggle(Number(unfold));
    });
  }

  filter() {
    const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
    const [column, side, verdict] = ["column", "sign", "verdict"].map((id) => byId(id)?.value);
    const passing = this.findings.filter(
      (finding) =>
        (!side || finding.side === side) &&
        (!verdict || finding.verdict === verdict) &&
        (!column || finding.conditions.some((condition) => condition.column === column)) &&
        words.every((word) => finding.text.toLowerCase().includes(word)),
    );
    this.passing = new Set(passing);
    this.narrowed = Boolean(words.length || column || verdict);
    this.onFilter(passing);
    this.box(null);
  }

  // Keep only the findings that a box on the overview holds, or all for null.
  box(findings) {
    this.boxed = findings && new Set(findings);
    this.show(0);
  }

  sortBy(key, heading) {
    const before = heading.getAttribute("aria-sort");
    const ascending = before ? before === "descending" : ASCENDING_FIRST.has(key);
    for (const other of heading.parentElement.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const keys = this.findings.map(SORT_KEYS[key]);
    const compare = typeof keys[0] === "string" ? compareText : (a, b) => (a > b) - (a < b);
    const sign = ascending ? 1 : -1;
    this.sorted = [...this.findings].sort((a, b) => sign * compare(keys[a.id], keys[b.id]));
    this.show(0);
  }

  toggle(id) {
    if (!this.unfolded.delete(id)) this.unfolded.add(id);
    this.show(this.page);
    document.querySelector(`[data-unfold="${id}"]`).focus();
  }

  turn(step) {
    this.show(this.page + step);
    byId("status").scrollIntoView({ block: "nearest" });
    // A disabled button would drop the keyboard's place.
    if (byId(step > 0 ? "next" : "previous").disabled) {
      byId(step > 0 ? "previous" : "next").focus({ preventScroll: true });
    }
  }

  // The findings that match, and the rows that show them. A search never folds a match away.
  arrange(unfoldAll) {
    const matching = this.sorted.filter((finding) => (this.boxed ?? this.passing).has(finding));
    byId("fold").disabled = this.narrowed || this.boxed !== null;
    const folded = byId("fold").checked && !byId("fold").disabled;
    if (!folded) return { matching, folded, rows: matching };
    const members = new Map(matching.map((finding) => [finding.id, []]));
    for (const finding of matching) members.get(finding.under)?.push(finding);
    const rows = matching
      .filter((finding) => !members.has(finding.under))
      .flatMap((top) => (unfoldAll || this.unfolded.has(top.id) ? [top, ...members.get(top.id)] : top));
    return { matching, folded, rows };
  }

  show(page) {
    const { matching, folded, rows } = this.arrange(false);
    const pages = Math.max(1, Math.ceil(rows.length / PAGE_ROWS));
    this.page = Math.min(page, pages - 1);
    this.fill(rows.slice(this.page * PAGE_ROWS, (this.page + 1) * PAGE_ROWS), folded);
    byId("status").textContent = this.describe(matching, folded ? ", folded under their leads" : "");
    byId("page").textContent = `Page ${count(this.page + 1)} of ${count(pages)}`;
    byId("pager").hidden = pages === 1;
    byId("previous").disabled = this.page === 0;
    byId("next").disabled = this.page === pages - 1;
  }

  // Paper has no pages to turn and nothing to unfold.
  showForPrint() {
    const { matching, folded, rows } = this.arrange(true);
    this.fill(rows.slice(0, PRINTED_ROWS), folded);
    const cut = rows.length > PRINTED_ROWS ? `, of which the first ${count(PRINTED_ROWS)} are printed` : "";
    byId("status").textContent = this.describe(matching, cut);
  }

  describe(matching, ending) {
    const all = counted(this.findings.length, "finding");
    if (!matching.length) return `None of the ${all} matches.`;
    const share = matching.length < this.findings.length ? `${count(matching.length)} of ` : "";
    return `${share}${all}${this.boxed ? ", boxed on the chart" : ""}${ending}.`;
  }

  fill(findings, folded) {
    byId("findings").tBodies[0].replaceChildren(...findings.map((one) => this.row(one, folded)));
  }

  row(finding, folded) {
    const name = element("th", { scope: "row" }, findingLink(finding));
    if (finding.lead) name.append(" ", element("span", { class: "tag" }, "lead"));
    if (folded && finding.members.length) {
      const state = { "data-unfold": finding.id, "aria-expanded": this.unfolded.has(finding.id) };
      const label = `${count(finding.members.length)} related`;
      name.append(" ", element("button", { type: "button", class: "screen-only", ...state }, label));
    }
    const member = folded && finding.under !== null ? " member" : "";
    return element(
      "tr",
      { class: finding.side + member },
      name,
      ...scoreCells(finding, sideMark(finding.side), " "),
      element("td", { class: "number roomy muted" }, finding.p),
      ...(finding.verdict ? [element("td", { class: "number" }, verdictBadge(finding.verdict))] : []),
    );
  }
}
