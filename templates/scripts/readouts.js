// Shows the values of the point of a chart, or of the strip in a table, that a reader points at,
// taps or steps to. Every text was written when the page was built; see charts/readouts.py.

const NEAR = 1; // Points this close, in the picture's units, hide each other.
const MOST_TOGETHER = 3;
const PAGE_STEP = 10;

function element(name, className, ...content) {
  const made = Object.assign(document.createElement(name), { className });
  made.append(...content);
  return made;
}

// One box and one outline serve the whole page. Screen readers announce what the box says.
const box = Object.assign(element("div", "readout"), { role: "status" });
const outline = Object.assign(element("div", "readout-mark"), { hidden: true });
let shownFor = null;

function describe({ series, colour, fields }) {
  const name = series ? [element("b", "", element("i", `swatch ${colour}`), series), " "] : [];
  const lines = fields
    .filter(([, text]) => text)
    .map(([label, text]) => element("p", "", element("span", "", label), " ", element("span", "", text), " "));
  return element("div", "", ...name, ...lines);
}

// `area` is in the window's pixels. The box goes above it, where no finger covers it.
function show(owner, area, readings) {
  shownFor = owner;
  box.replaceChildren(...readings.map(describe));
  box.style.left = "0";
  const gap = 14;
  const widest = document.documentElement.clientWidth - box.offsetWidth - 4;
  const left = Math.max(4, Math.min(area.x + area.width / 2 - box.offsetWidth / 2, widest));
  const above = area.top - gap - box.offsetHeight;
  const top = above < 0 ? area.bottom + gap : above;
  Object.assign(box.style, { left: `${left + scrollX}px`, top: `${top + scrollY}px` });
}

function hide() {
  shownFor?.querySelectorAll(".read").forEach((line) => line.classList.remove("read"));
  shownFor = null;
  box.replaceChildren();
  outline.hidden = true;
}

// Unpack a chart's points. Each has a box, of no size unless it is a bar or a bin.
function pointsOf(svg) {
  const seen = [];
  const text = (entry) => (typeof entry === "number" ? seen[entry] : seen[seen.push(entry) - 1]);
  return JSON.parse(svg.dataset.readings).flatMap(([name, colourName, halves, ...columns]) => {
    const [series, colour] = [text(name), text(colourName)];
    const texts = columns.map((column) => column.map(text));
    const [x, y, farX = x, farY = y] = halves.map((side) => side.map((half) => half / 2));
    // Bars that share a base are chosen by where they stand, however short they are.
    const sharesBase = (side) => halves.length > 2 && side.every((value) => value === side[0]);
    const weights = [sharesBase(x) ? 0.02 : 1, sharesBase(y) ? 0.02 : 1];
    return x.map((_, at) => ({
      series, colour, weights,
      isBox: halves.length > 2,
      area: DOMRect.fromRect({ x: x[at], y: y[at], width: farX[at] - x[at], height: farY[at] - y[at] }),
      fields: texts.map((column) => [column[0], column[at + 1]]),
    }));
  });
}

const middle = ({ area }) => ({ x: area.x + area.width / 2, y: area.y + area.height / 2 });

function distance({ area, weights }, { x, y }) {
  const across = Math.max(area.left - x, x - area.right, 0);
  const down = Math.max(area.top - y, y - area.bottom, 0);
  return Math.hypot(across * weights[0], down * weights[1]);
}

// Of equals, the last is drawn on top.
function nearest(points, measure) {
  return points.reduce((best, point) => (measure(point) <= measure(best) ? point : best), points[0]);
}

// Left and right go along a series. Up and down go to the next series or, if there is none, to the
// nearest point that way.
function stepped(points, names, from, key) {
  const own = points.filter((point) => point.series === from.series);
  const along = { ArrowLeft: -1, ArrowRight: 1, PageUp: -PAGE_STEP, PageDown: PAGE_STEP, Home: -Infinity, End: Infinity };
  if (key in along) return own[Math.max(0, Math.min(own.indexOf(from) + along[key], own.length - 1))];
  const down = { ArrowUp: -1, ArrowDown: 1 }[key];
  if (!down) return null;
  const start = middle(from);
  const away = (xWeight, yWeight) => (point) =>
    Math.hypot(xWeight * (middle(point).x - start.x), yWeight * (middle(point).y - start.y));
  if (names.length === 1) {
    return nearest(own.filter((point) => down * (middle(point).y - start.y) > 0), away(3, 1)) ?? from;
  }
  const next = names.at((names.indexOf(from.series) + down) % names.length);
  return nearest(points.filter((point) => point.series === next), away(100, 1));
}

function makeReadable(chart) {
  const svg = chart.querySelector("[data-readings]");
  let points = null;
  let current = null;
  let tappedBefore = null;
  const links = new Map(Object.entries(JSON.parse(chart.dataset.links ?? "{}")));
  const all = () => (points ??= pointsOf(svg));
  const inPlay = () => {
    const kept = all().filter((point) => point.series && point.series === chart.dataset.kept);
    return kept.length ? kept : all();
  };
  const names = () => {
    const keys = [...chart.parentElement.querySelectorAll("[data-picks]")].map((key) => key.dataset.picks);
    const drawn = new Set(inPlay().map((point) => point.series));
    return [...new Set([...keys.filter((name) => drawn.has(name)), ...drawn])];
  };
  const read = (point) => {
    if (!point || (point === current && shownFor === chart)) return;
    hide();
    current = point;
    const { a: scale, e: left, f: top } = svg.getScreenCTM();
    const { area } = point;
    const shown = new DOMRect(left + scale * area.left, top + scale * area.top, scale * Math.abs(area.width), scale * Math.abs(area.height));
    const hidden = inPlay().filter((other) => other.series !== point.series && !other.isBox && distance(other, area) <= NEAR);
    const oneEach = new Map(hidden.map((other) => [other.series, other]));
    show(chart, shown, [point, ...oneEach.values()].slice(0, MOST_TOGETHER));
    Object.assign(outline, { hidden: false, className: point.isBox ? "readout-mark" : "readout-mark ring" });
    const sides = { left: shown.x + scrollX, top: shown.y + scrollY, width: shown.width, height: shown.height };
    for (const [side, pixels] of Object.entries(sides)) outline.style[side] = `${pixels}px`;
    svg.querySelectorAll(".faint").forEach((line) => line.classList.toggle("read", line.dataset.series === point.series));
  };
  const readAt = ({ clientX, clientY }) => {
    const place = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
    read(nearest(inPlay(), (point) => distance(point, place)));
  };
  const start = () => {
    const [first] = names();
    return inPlay().includes(current) ? current : all().find((point) => point.series === first);
  };
  const pick = () => chart.dispatchEvent(new CustomEvent("pick", { bubbles: true, detail: current?.series }));
  const link = () => links.get(current?.fields[0][1]);
  const choose = () => (link() ? location.assign(link()) : pick());

  // Only in an application does a screen reader pass the arrow keys on.
  Object.assign(chart, { tabIndex: 0, role: "application", ariaRoleDescription: "chart" });
  chart.ariaLabel += ` The arrow keys read its values, and Enter ${links.size ? "opens a point’s page" : "picks out a series"}.`;
  chart.addEventListener("pointerdown", () => (tappedBefore = shownFor === chart ? current : null));
  chart.addEventListener("pointermove", readAt);
  chart.addEventListener("pointerup", (event) => {
    readAt(event);
    if (event.pointerType === "mouse" && event.button === 0) choose();
    // A first tap only reads a point.
    else if (event.pointerType !== "mouse" && current === tappedBefore && link()) choose();
  });
  chart.addEventListener("focus", () => chart.matches(":focus-visible") && read(start()));
  chart.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || !all().length) return;
    const from = start();
    const to = event.key === "Enter" ? from : stepped(inPlay(), names(), from, event.key);
    if (!to) return;
    event.preventDefault();
    read(to);
    if (event.key === "Enter") choose();
  });
  hideOnLeaving(chart);
}

// A table's strips share one tab stop, which the arrow keys move.
function makeStripsReadable(heading) {
  const strips = () => [...heading.closest("table").querySelectorAll(".strip")];
  strips().forEach((strip, place) => {
    const read = () => {
      const series = strip.closest("tr").cells[0].innerText.split("\n")[0];
      const area = (strip.querySelector("circle") ?? strip).getBoundingClientRect();
      hide();
      show(strip, area, [{ series, colour: strip.classList[1], fields: [[heading.dataset.reads, strip.ariaLabel]] }]);
    };
    strip.tabIndex = place ? -1 : 0;
    strip.addEventListener("pointerenter", (event) => event.pointerType === "touch" || read());
    strip.addEventListener("pointerup", read);
    strip.addEventListener("focus", () => {
      strips().forEach((other) => (other.tabIndex = other === strip ? 0 : -1));
      read();
    });
    strip.addEventListener("keydown", (event) => {
      const next = strips()[strips().indexOf(strip) + { ArrowUp: -1, ArrowDown: 1 }[event.key]];
      if (next) event.preventDefault();
      next?.focus();
    });
    hideOnLeaving(strip);
  });
}

// A finger leaves as soon as it is lifted, so its readout stays until a tap elsewhere. A touch that
// turns out to scroll the page is cancelled.
function hideOnLeaving(owner) {
  const leave = () => shownFor === owner && hide();
  owner.addEventListener("pointerleave", (event) => event.pointerType === "touch" || leave());
  owner.addEventListener("pointercancel", leave);
  owner.addEventListener("blur", leave);
}

document.body.append(outline, box);
document.querySelectorAll(".chart:has([data-readings])").forEach(makeReadable);
document.querySelectorAll("th[data-reads]").forEach(makeStripsReadable);
document.addEventListener("pointerdown", (event) => shownFor?.contains(event.target) || hide());
document.addEventListener("keydown", (event) => event.key === "Escape" && hide());
addEventListener("resize", hide);
