// Wiring the page together.

unpack().then((report) => {
  byId("explorer").hidden = false;
  const overview = new Overview(report.axes, report.findings);
  const table = new FindingsTable(report);
  const address = new Address(report.findings, new Detail(report));
  table.onFilter = (findings) => overview.show(findings);
  overview.onBox = (findings) => table.box(findings);
  overview.onChoose = (finding) => address.visit(finding);

  document.addEventListener("click", (event) => {
    const link = event.target.closest("[data-finding]");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    address.visit(report.findings[link.dataset.finding]);
  });

  let closed = [];
  addEventListener("beforeprint", () => {
    closed = [...document.querySelectorAll("details:not([open])")];
    for (const details of closed) details.open = true;
    table.showForPrint();
  });
  addEventListener("afterprint", () => {
    for (const details of closed) details.open = false;
    table.show(table.page);
  });
  document.body.dataset.ready = "";
});
