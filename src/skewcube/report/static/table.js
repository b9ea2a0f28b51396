// The table of all findings: searching, filtering, sorting, folding and paging.

const PAGE_ROWS = 25;
const PRINTED_ROWS = 1000;

const printedNumber = (text) => parseFloat(text.replace(/[,< ]/g, "")) || 0;
const SORT_KEYS = {
  cube: (_, finding) => finding.text,
  rows: (score) => score.rows,
  value: (score) => printedNumber(score.value),
  expected: (score) => printedNumber(score.expected),
  skew: (score) => score.skew,
  difference: (score) => printedNumber(score.gap),
  p: (_, finding) => printedNumber(finding.p),
  verdict: (_, finding) => finding.check.verdict,
};
const ASCENDING_FIRST = new Set(["cube", "p", "verdict"]);
const compareText = new Intl.Collator("en", { numeric: true }).compare;

class FindingsTable {
  // Called with the findings that pass the controls, whenever those change.
  onFilter = () => {};

  constructor(report) {
    this.findings = report.findings;
    this.sorted = report.findings;
    this.search = new Search(report.conditions);
    this.controls = ["search", "column", "sign", "group", "verdict"].map(byId).filter(Boolean);
    this.unfolded = new Set();
    this.boxed = null;
    this.page = 0;
    const columns = [...new Set(report.conditions.map(({ column }) => column))].sort(compareText);
    byId("column").append(...columns.map((name) => new Option(name, name)));
    const groups = [...new Set(report.findings.map(({ group }) => group))].sort(compareText);
    byId("group")?.append(...groups.map((name) => new Option(name, name)));
    this.listen();
    this.filter();
  }

  listen() {
    for (const control of this.controls) control.addEventListener("input", () => this.filter());
    byId("fold").addEventListener("input", () => {
      this.unsort();
      this.show(0);
    });
    byId("clear").addEventListener("click", () => {
      for (const control of this.controls) control.value = "";
      byId("fold").checked = true;
      this.unsort();
      this.filter();
    });
    byId("previous").addEventListener("click", () => this.turn(-1));
    byId("next").addEventListener("click", () => this.turn(1));
    byId("findings").addEventListener("click", (event) => {
      const { sort, unfold } = event.target.dataset;
      if (sort) this.sortBy(sort, event.target.closest("th"));
      if (unfold) this.toggle(Number(unfold));
    });
  }

  filter() {
    const terms = this.search.terms(byId("search").value);
    const [column, side, group, verdict] = ["column", "sign", "group", "verdict"].map((id) => byId(id)?.value);
    const passing = this.findings.filter(
      (finding) =>
        (!side || finding.side === side) &&
        (!group || finding.group === group) &&
        (!verdict || (verdict === "failed" ? finding.check.verdict !== "holds" : finding.check.verdict === verdict)) &&
        (!column || finding.conditions.some((condition) => condition.column === column)) &&
        terms.every((met) => finding.conditions.some((condition) => met.has(condition))),
    );
    this.passing = new Set(passing);
    this.narrowed = Boolean(terms.length || column || group || verdict);
    this.onFilter(passing);
    this.box(null);
  }

  // Keep only the findings that a box on the overview holds, or all for null.
  box(findings) {
    this.boxed = findings && new Set(findings);
    this.show(0);
  }

  unsort() {
    byId("findings").querySelector("[aria-sort]")?.removeAttribute("aria-sort");
    this.sorted = this.findings;
  }

  // Sorting unfolds the table, or the extremes would stay hidden under their leads.
  sortBy(key, heading) {
    const before = heading.getAttribute("aria-sort");
    const ascending = before ? before === "descending" : ASCENDING_FIRST.has(key);
    this.unsort();
    byId("fold").checked = false;
    heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const onNewData = heading.classList.contains("new");
    const keys = this.findings.map((one) => SORT_KEYS[key](onNewData ? one.check.score : one.score, one));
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

  // Paper has no pages to turn and nothing to unfold. It takes every lead, then the first others.
  showForPrint() {
    const { matching, folded, rows } = this.arrange(true);
    const leads = matching.filter((finding) => finding.lead);
    const others = matching.filter((finding) => !finding.lead).slice(0, Math.max(0, PRINTED_ROWS - leads.length));
    const printed = new Set([...leads, ...others]);
    this.fill(rows.filter((finding) => printed.has(finding)), folded);
    const cut = `. Printed: every lead (${count(leads.length)}) and the first ${count(others.length)} others`;
    byId("status").textContent = this.describe(matching, printed.size < matching.length ? cut : "");
  }

  // Paper shows no controls, so this names each one that is set.
  describe(matching, ending) {
    const filters = this.controls
      .filter((control) => control.value.trim())
      .map((control) => `${control.dataset.name} “${control.selectedOptions?.[0].text ?? control.value.trim()}”`);
    if (this.boxed) filters.push("a box on the chart");
    const filtered = filters.length ? `, filtered by ${new Intl.ListFormat("en").format(filters)}` : "";
    const all = counted(this.findings.length, "finding");
    if (!matching.length) return `None of the ${all}${filtered}.`;
    const share = matching.length < this.findings.length ? `${count(matching.length)} of ` : "";
    return `${share}${all}${filtered}${ending}.`;
  }

  fill(findings, folded) {
    byId("findings").tBodies[0].replaceChildren(...findings.map((one) => this.row(one, folded)));
  }

  row(finding, folded) {
    const name = element("th", { scope: "row" }, findingLink(finding), ...groupTag(finding));
    if (finding.lead) name.append(" ", element("span", { class: "tag" }, "lead"));
    if (folded && finding.members.length) {
      const state = { "data-unfold": finding.id, "aria-expanded": this.unfolded.has(finding.id) };
      const label = `${count(finding.members.length)} related`;
      name.append(" ", element("button", { type: "button", class: "screen-only", ...state }, label));
    }
    const member = folded && finding.under !== null ? " member" : "";
    const { check } = finding;
    const rest = check
      ? [element("td", { class: "new outcome" }, verdictBadge(check.verdict)), ...scoreCells(check.score, "new")]
      : [element("td", { class: "number roomy muted" }, finding.p)];
    return element("tr", { class: finding.side + member }, name, ...scoreCells(finding.score, "", finding.remark), ...rest);
  }
}
