// Unpacking the findings, and the small pieces of markup that show them.
// Users' text reaches the page only as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const count = new Intl.NumberFormat("en-US").format;
const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// The inverse of packing.py.
async function unpack() {
  const text = atob(byId("packed").textContent);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  const packed = await new Response(stream).json();
  const conditions = packed.conditions.map(([column, text], id) => ({ id, column, text }));
  const cubes = packed.cubes.map(([ids, rows, skew, value, expected, ratio]) => ({
    conditions: ids.map((id) => conditions[id]),
    skew: skew ?? (ratio === "∞" ? Infinity : 0),
    rows, value, expected, ratio,
  }));
  const findings = packed.findings.map(
    ([cube, parents, lead, under, p, interval, check, x, y], id) => {
      const { conditions, skew, rows, value, expected, ratio } = cubes[cube];
      return {
        conditions, skew, rows, value, expected, ratio, id, lead, under, p, interval, x, y,
        text: conditions.map((condition) => condition.text).join(" and "),
        side: skew > 0 ? "higher" : "lower",
        parents: parents.map((parent) => cubes[parent]),
        verdict: check?.[0],
        checked: check?.[1],
        members: [],
      };
    },
  );
  for (const finding of findings) findings[finding.under]?.members.push(finding);
  return { ...packed, conditions, findings };
}

function cubeNodes(cube) {
  if (!cube.conditions.length) return ["All rows"];
  return cube.conditions.flatMap((condition, at) => [
    ...(at ? [" ", element("span", { class: "and" }, "and"), " "] : []),
    element("bdi", { class: "condition" }, condition.text),
  ]);
}

function findingLink(finding) {
  const target = { href: `#finding-${finding.id + 1}`, "data-finding": finding.id };
  return element("a", { class: "cube", ...target }, ...cubeNodes(finding));
}

const ratioText = (cube) => (/\d$/.test(cube.ratio) ? `${cube.ratio}×` : cube.ratio);
const sideMark = (side) => element("i", { class: "mark", role: "img", "aria-label": side });
const verdictBadge = (verdict) =>
  element("span", { class: "verdict", "data-verdict": verdict }, verdict);

function scoreCells(cube, ...beforeRatio) {
  return [
    element("td", { class: "number" }, count(cube.rows)),
    element("td", { class: "number roomy" }, cube.value),
    element("td", { class: "number roomy" }, cube.expected),
    element("td", { class: "number ratio" }, ...beforeRatio, ratioText(cube)),
  ];
}
