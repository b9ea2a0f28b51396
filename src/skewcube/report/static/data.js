// Unpacking the findings, and the small pieces of markup that show them.
// Users' text reaches the page only as text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const count = new Intl.NumberFormat("en-US").format;
const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const element = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);

// The inverse of packing.py. The cubes open with the findings.
async function unpack() {
  const text = atob(byId("packed").textContent);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
  const packed = await new Response(stream).json();
  const conditions = packed.conditions.map(([column, text], id) => ({ id, column, text }));
  const score = ([rows, skew, baselineRows, value, expected, gap]) => ({
    skew: skew ?? (gap === "∞" ? Infinity : 0),
    rows, value, expected, gap, baselineRows,
  });
  const cubes = packed.cubes.map(([ids, ...figures]) => ({
    conditions: ids.map((id) => conditions[id]),
    score: score(figures),
  }));
  const findings = packed.findings.map(
    ([x, y, parents, lead, under, sharpened, p, interval, units, check = null, arm = 0, group = "", remark = "", cause = ""], id) => ({
      id, x, y, lead, under, sharpened, p, interval, units, arm, group, remark, cause,
      conditions: cubes[id].conditions,
      score: cubes[id].score,
      text: cubes[id].conditions.map((condition) => condition.text).join(" and "),
      side: sideOf(cubes[id].score),
      parents: parents.map((parent) => cubes[parent]),
      check: check && { verdict: check[0], phrase: check[1], score: score(check[2]) },
      members: [],
    }),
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

const fragmentOf = (finding) => `#finding-${finding.id + 1}`;

function findingLink(finding) {
  const target = { href: fragmentOf(finding), "data-finding": finding.id };
  return element("a", { class: "cube", ...target }, ...cubeNodes(finding));
}

const sideOf = (score) => (score.skew > 0 ? "higher" : "lower");
const sideMark = (side) => element("i", { class: `mark ${side}`, role: "img", "aria-label": side });
const verdictMeaning = (verdict) =>
  [...byId("verdicts").children].find((entry) => entry.dataset.meaning === verdict)?.lastChild.textContent ?? "";
const verdictBadge = (verdict) =>
  element("span", { class: "verdict", "data-verdict": verdict, title: verdictMeaning(verdict) }, verdict);

const groupTag = ({ group }) => (group ? [" ", element("bdi", { class: "tag" }, group)] : []);

function scoreCells(score, kind = "", remark = "") {
  const cell = (name, ...nodes) => element("td", { class: `number ${name} ${kind}` }, ...nodes);
  const before = score.baselineRows === null ? [] : [element("small", {}, counted(score.baselineRows, "row"))];
  return [
    cell("rows", count(score.rows)),
    cell("value", score.value),
    cell("level", score.expected, ...before),
    cell("gap", ...(score.skew ? [sideMark(sideOf(score)), " "] : []), score.gap, ...(remark ? [element("small", {}, remark)] : [])),
  ];
}
