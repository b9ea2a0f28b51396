// Wiring the page together. The table comes first, so that it can be used while the chart draws.

unpack().then(async (report) => {
  const table = new FindingsTable(report);
  const detail = new Detail(report);
  byId("explorer").hidden = false;

  document.addEventListener("click", (event) => {
    const link = event.target.closest("[data-finding]");
    if (!link || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    detail.open(report.findings[link.dataset.finding]);
  });
  const linked = report.findings[location.hash.replace("#finding-", "") - 1];
  if (linked) detail.open(linked);

  await new Promise((resolve) => setTimeout(resolve));
  const chart = await drawOverview(report, table, detail);

  let closed = [];
  addEventListener("beforeprint", () => {
    closed = [...document.querySelectorAll("details:not([open])")];
    for (const details of closed) details.open = true;
    table.showForPrint();
    // A picture shrinks to fit the paper, and a canvas would not redraw in time.
    byId("overview-print").src = chart.export("png").canvas.toDataURL();
  });
  addEventListener("afterprint", () => {
    for (const details of closed) details.open = false;
    table.show(table.page);
  });
  await chart.ready;
  document.body.dataset.ready = "";
});
