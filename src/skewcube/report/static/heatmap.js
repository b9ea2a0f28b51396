// The heat map of a finding's two columns.

// The map that holds a finding, with the rows and the columns of it that lie inside the finding.
function placeOnMap(maps, [first, second]) {
  for (const map of maps) {
    for (const [one, other] of [[first, second], [second, first]]) {
      const [down, across] = [map.inside[0][one.id], map.inside[1][other.id]];
      if (down?.length && across?.length) return { map, down, across };
    }
  }
}

function showHeatMap(maps, finding) {
  const paired = finding.conditions.length === 2;
  const place = paired && placeOnMap(maps, finding.conditions);
  byId("map-section").hidden = !place;
  byId("no-map").hidden = Boolean(place) || !paired;
  byId("map").replaceChildren();
  if (!place) return;
  const { map, down, across } = place;
  const heading = (scope) => (label) => element("th", { scope }, element("bdi", {}, label));
  const rows = map.cells.map((line, row) => {
    const cells = line.map((cell, at) => heatCell(cell, down.includes(row) && across.includes(at)));
    return element("tr", {}, heading("row")(map.labels[0][row]), ...cells);
  });
  const head = element("tr", {}, element("td", {}), ...map.labels[1].map(heading("col")));
  byId("map").append(element("thead", {}, head), element("tbody", {}, ...rows));
  [byId("map-down").textContent, byId("map-across").textContent] = map.columns;
  // A sharpened cut may pass through a cell, and a small cell shows no count.
  const shown = down.flatMap((row) => across.map((at) => map.cells[row][at]?.[0] ?? 0)).reduce((a, b) => a + b);
  byId("map-outline").textContent =
    shown === finding.score.rows
      ? "The finding is outlined."
      : `The outlined cells show ${count(shown)} of the finding's ${counted(finding.score.rows, "row")}.`;
}

// In a large map, the finding's cells may lie past the edge, or under the headings that stay in view.
function scrollToOutline() {
  const cell = byId("map").querySelector(".chosen");
  if (!cell) return;
  const frame = byId("map").parentElement;
  const corner = byId("map").rows[0].cells[0];
  frame.scrollLeft = cell.offsetLeft - (corner.offsetWidth + frame.clientWidth - cell.offsetWidth) / 2;
  frame.scrollTop = cell.offsetTop - (corner.offsetHeight + frame.clientHeight - cell.offsetHeight) / 2;
}

function heatCell(cell, chosen) {
  const outline = chosen ? "chosen" : "";
  if (!cell) return element("td", { class: `muted ${outline}`, "aria-label": "too small to show" }, "·");
  const [rows, gap, shade] = cell;
  // Dark text stays readable on the fullest colour.
  const style = `background: color-mix(in srgb, var(--sign) ${55 * Math.min(1, Math.abs(shade))}%, white)`;
  const kind = `${shade > 0 ? "higher" : "lower"} ${outline}`;
  return element("td", { class: kind, style }, gap, element("small", {}, count(rows)));
}
