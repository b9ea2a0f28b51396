// Every finding by size and skew, drawn by BokehJS and linked to the table.

async function drawOverview(report, table, detail) {
  const theme = getComputedStyle(document.body);
  const colour = (name) => theme.getPropertyValue(`--${name}`);
  const source = new Bokeh.ColumnDataSource();
  let drawn = [];

  function plot(findings) {
    // Leads come first in the list, and belong on top.
    drawn = [...findings].reverse();
    const crowded = drawn.length > 1000;
    source.selected.indices = [];
    source.data = {
      x: drawn.map((finding) => finding.x),
      y: drawn.map((finding) => finding.y),
      marker: drawn.map((finding) => (finding.side === "higher" ? "triangle" : "inverted_triangle")),
      colour: drawn.map((finding) => colour(finding.side)),
      size: drawn.map((finding) => (finding.lead ? 15 : crowded ? 6 : 8)),
      alpha: drawn.map((finding) => (finding.lead ? 1 : crowded ? 0.25 : 0.45)),
      edge: drawn.map((finding) => (finding.lead ? 1 : 0)),
    };
  }

  const figure = Bokeh.Plotting.figure({
    height: 320,
    sizing_mode: "stretch_width",
    x_range: [-0.03, 1.03],
    y_range: [-0.05, 1.05],
    x_axis_label: "Rows in the subgroup",
    y_axis_label: "Observed ÷ expected",
    outline_line_color: null,
    toolbar_location: null,
    tools: [],
  });
  labelAxis(figure.xaxes[0], figure.xgrids[0], report.axes.across, colour, theme.fontFamily);
  labelAxis(figure.yaxes[0], figure.ygrids[0], report.axes.up, colour, theme.fontFamily);
  figure.add_layout(
    new Bokeh.Span({ location: report.axes.even, line_color: colour("muted"), line_dash: [4, 3] }),
  );
  plot(table.passing);
  table.onFilter = plot;
  const field = (name) => ({ field: name });
  figure.scatter({
    source,
    x: field("x"),
    y: field("y"),
    marker: field("marker"),
    size: field("size"),
    fill_color: field("colour"),
    fill_alpha: field("alpha"),
    line_color: "white",
    line_width: field("edge"),
  });

  const tooltips = (_, { index }) => {
    const finding = drawn[index];
    const figures = `${finding.value} against ${finding.expected}, ${counted(finding.rows, "row")}`;
    return element("div", { style: "max-width: 260px" }, element("b", {}, finding.text), element("div", {}, figures));
  };
  const chosen = (_, { source }) => detail.open(drawn[Math.max(...source.inspected.indices)]);
  figure.add_tools(new Bokeh.TapTool({ behavior: "inspect", callback: { execute: chosen } }));
  // On a touch screen, a drag must scroll the page.
  if (matchMedia("(pointer: fine)").matches) {
    figure.add_tools(new Bokeh.HoverTool({ tooltips, limit: 1 }), new Bokeh.BoxSelectTool());
  }
  source.selected.properties.indices.change.connect(() => {
    const boxed = Array.from(source.selected.indices, (index) => drawn[index]);
    table.box(boxed.length ? boxed : null);
  });
  return Bokeh.Plotting.show(figure, byId("overview"));
}

function labelAxis(axis, grid, ticks, colour, font) {
  const ticker = new Bokeh.FixedTicker({ ticks: ticks.map(([place]) => place) });
  axis.setv({
    ticker,
    major_label_overrides: new Map(ticks),
    major_label_text_color: colour("muted"),
    major_label_text_font: font,
    major_label_text_font_size: "12px",
    major_tick_line_color: null,
    axis_label_text_color: colour("muted"),
    axis_label_text_font: font,
    axis_label_text_font_style: "normal",
    axis_line_color: null,
  });
  grid.setv({ ticker, grid_line_color: colour("line") });
}
