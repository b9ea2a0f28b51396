// Every finding by size and gap, as SVG linked to the table.

const MARGINS = { top: 10, right: 18, bottom: 42 };
const LETTER_WIDTH = 7.5;
// How far from a mark the pointer may be, and how far it must move to draw a box.
const REACH = 14;
const LEAST_DRAG = 5;
// Marks that share a path do not darken each other, and a path for each would be slow.
const MARKS_IN_A_PATH = 50;

const shape = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

class Overview {
  // Called with a finding whose mark is chosen, and with those in a box, or null for none.
  onChoose = () => {};
  onBox = () => {};

  constructor(axes, findings) {
    this.axes = axes;
    this.findings = findings;
    this.frame = byId("overview");
    this.svg = this.frame.querySelector("svg");
    this.left = 30 + LETTER_WIDTH * Math.max(...axes.up.map(([, label]) => label.length));
    this.draw();
    new ResizeObserver(() => this.frame.clientWidth !== this.width && this.draw()).observe(this.frame);
    this.listen();
  }

  show(findings) {
    this.findings = findings;
    this.draw();
  }

  x(place) {
    return this.left + (0.02 + 0.98 * place) * (this.width - this.left - MARGINS.right);
  }

  y(place) {
    return MARGINS.top + 0.97 * (1 - place) * (this.height - MARGINS.top - MARGINS.bottom);
  }

  draw() {
    // Paper takes the drawing as it is, and scales it.
    if (this.width && matchMedia("print").matches) return;
    [this.width, this.height] = [this.frame.clientWidth, this.frame.clientHeight];
    this.box = shape("rect", { class: "box" });
    this.svg.setAttribute("viewBox", `0 0 ${this.width} ${this.height}`);
    this.svg.replaceChildren(...this.grid(), ...this.marks(false), ...this.marks(true), this.box);
  }

  grid() {
    const { across, up, even } = this.axes;
    const [right, bottom] = [this.x(1), this.height - MARGINS.bottom];
    const level = (place) => `M${this.left} ${this.y(place)}H${right}`;
    const lines = [...across.map(([place]) => `M${this.x(place)} ${MARGINS.top}V${bottom}`), ...up.map(([place]) => level(place))];
    const widest = LETTER_WIDTH * (1 + Math.max(...across.map(([, label]) => label.length)));
    const stride = Math.ceil((widest * across.length) / Math.max(1, right - this.left));
    const { acrossTitle, upTitle } = this.frame.dataset;
    return [
      shape("path", { class: "grid", d: lines.join("") }),
      shape("path", { class: "even", d: level(even) }),
      ...across
        .filter((_, at) => at % stride === 0)
        .map(([place, label]) => shape("text", { x: this.x(place), y: bottom + 12 }, label)),
      ...up.map(([place, label]) => shape("text", { class: "up", x: this.left - 6, y: this.y(place) }, label)),
      shape("text", { x: (this.left + right) / 2, y: this.height - 9 }, acrossTitle),
      shape("text", { transform: `translate(9 ${bottom / 2}) rotate(-90)` }, upTitle),
    ];
  }

  marks(lead) {
    const crowded = this.findings.length > 1000;
    const size = lead ? 7 : crowded ? 3 : 4;
    const paths = [];
    for (const [side, sign] of [["higher", 1], ["lower", -1]]) {
      const triangles = this.findings
        .filter((finding) => finding.lead === lead && finding.side === side)
        .map(({ x, y }) => `M${this.x(x).toFixed(1)} ${(this.y(y) - sign * size).toFixed(1)}l${size} ${sign * 1.75 * size}h${-2 * size}z`);
      const kind = `marks ${side} ${lead ? "large" : crowded ? "faint" : ""}`;
      for (let at = 0; at < triangles.length; at += MARKS_IN_A_PATH) {
        paths.push(shape("path", { class: kind, d: triangles.slice(at, at + MARKS_IN_A_PATH).join("") }));
      }
    }
    return paths;
  }

  listen() {
    const { frame } = this;
    frame.addEventListener("pointerdown", (event) => {
      this.dragged = false;
      // On a touch screen, a drag must scroll the page.
      if (event.pointerType === "touch" || event.button) return;
      this.start = this.pointOf(event);
      frame.setPointerCapture(event.pointerId);
    });
    frame.addEventListener("pointermove", (event) => {
      if (this.start) this.drag(this.pointOf(event));
      else if (event.pointerType !== "touch") this.describe(this.nearest(this.pointOf(event)));
    });
    frame.addEventListener("pointerup", (event) => {
      if (this.dragged) this.onBox(this.between(this.start, this.pointOf(event)));
    });
    frame.addEventListener("lostpointercapture", () => (this.start = null));
    frame.addEventListener("pointerleave", () => this.describe());
    frame.addEventListener("click", (event) => {
      if (this.dragged) return;
      const finding = this.nearest(this.pointOf(event));
      this.describe();
      if (finding) return this.onChoose(finding);
      this.box.removeAttribute("width");
      this.onBox(null);
    });
  }

  pointOf({ clientX, clientY }) {
    const { left, top } = this.frame.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }

  drag(end) {
    const { start } = this;
    const [width, height] = [Math.abs(end.x - start.x), Math.abs(end.y - start.y)];
    this.dragged ||= width + height >= LEAST_DRAG;
    if (!this.dragged) return;
    this.describe();
    filled(this.box, { x: Math.min(start.x, end.x), y: Math.min(start.y, end.y), width, height }, []);
  }

  between(start, end) {
    const within = (value, one, other) => (value - one) * (value - other) <= 0;
    return this.findings.filter(({ x, y }) => within(this.x(x), start.x, end.x) && within(this.y(y), start.y, end.y));
  }

  // A lead's mark is larger and lies on top, so it wins wherever it is drawn.
  nearest(point) {
    let [best, least] = [undefined, REACH];
    for (const finding of this.findings) {
      const distance = Math.hypot(this.x(finding.x) - point.x, this.y(finding.y) - point.y) - (finding.lead ? 5 : 0);
      if (distance < least) [best, least] = [finding, distance];
    }
    return best;
  }

  describe(finding) {
    const tip = byId("tip");
    tip.hidden = !finding;
    this.frame.classList.toggle("pointing", Boolean(finding));
    if (!finding) return;
    const { value, expected, rows } = finding.score;
    tip.replaceChildren(element("strong", {}, ...cubeNodes(finding)), ...groupTag(finding), element("div", {}, `${value} against ${expected}, ${counted(rows, "row")}`));
    const [x, y] = [this.x(finding.x), this.y(finding.y)];
    tip.style.left = `${Math.max(0, x < this.width / 2 ? x + REACH : x - REACH - tip.offsetWidth)}px`;
    tip.style.top = `${y - tip.offsetHeight / 2}px`;
  }
}
