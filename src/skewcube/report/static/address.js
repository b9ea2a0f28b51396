// The address names the open finding, so a link opens it and Back closes it.

class Address {
  constructor(findings, detail) {
    this.findings = findings;
    this.detail = detail;
    detail.onDismiss = () => this.leave();
    addEventListener("popstate", () => this.follow());
    this.follow();
  }

  get finding() {
    return this.findings[/^#finding-(\d+)$/.exec(location.hash)?.[1] - 1];
  }

  // In full, because a preview pane resolves a bare fragment against the page around it.
  with(fragment) {
    return location.href.split("#")[0] + fragment;
  }

  follow() {
    this.leaving = false;
    if (this.finding) this.detail.open(this.finding);
    else this.detail.close();
  }

  // The sheet is one step of the history, however many findings are read in it.
  visit(finding) {
    const target = this.with(fragmentOf(finding));
    if (this.finding) history.replaceState(history.state, "", target);
    else history.pushState({ fromReport: true }, "", target);
    this.follow();
  }

  leave() {
    // Going back takes a moment, and a second step would leave the report.
    if (this.leaving || !this.finding) return;
    if (history.state?.fromReport) {
      this.leaving = true;
      history.back();
    } else {
      history.replaceState(null, "", this.with(""));
      this.follow();
    }
  }
}
