// Picks out one model or class in every chart of a section that has it. Pointing at its key, or at
// its name in a table, does so for the moment. A click there, or on the chart, keeps it picked.

const seriesIn = (parent, marks = "") =>
  new Set([...parent.querySelectorAll(`${marks}[data-series]`)].map((mark) => mark.dataset.series));

function asButton(name) {
  const button = document.createElement("button");
  Object.assign(button, { type: "button", value: name.dataset.picks, title: "Pick it out" });
  // A figure is one tab stop: from the keyboard, its chart does the picking.
  if (name.closest("figure")) button.tabIndex = -1;
  button.append(...name.childNodes);
  name.append(button);
  return button;
}

// Lines that are too many to have keys are offered in a list.
function listOfFaint(chart) {
  const names = [...seriesIn(chart, ".faint.line")].sort(new Intl.Collator("en", { numeric: true }).compare);
  const legend = chart.parentElement.querySelector(".legend");
  if (!names.length || !legend) return [];
  const list = Object.assign(document.createElement("select"), { ariaLabel: "Pick out one of the others" });
  list.append(new Option("Pick one out", ""), ...names.map((name) => new Option(name, name)));
  legend.appendChild(document.createElement("li")).append(list);
  return [list];
}

function makePickable(section) {
  const charts = new Map(
    [...section.querySelectorAll(".chart")].map((chart) => [chart, seriesIn(chart)]).filter(([, names]) => names.size > 1),
  );
  const isDrawn = (name) => charts.get(name.closest("figure")?.querySelector(".chart"))?.has(name.dataset.picks);
  const names = [...section.querySelectorAll("[data-picks]")];
  const buttons = names.filter((name) => !name.closest("figure") || isDrawn(name)).map(asButton);
  const lists = [...charts.keys()].flatMap(listOfFaint);
  let kept = "";
  const show = (series) => {
    for (const [chart, drawn] of charts) {
      chart.querySelectorAll("[data-series]").forEach((mark) => {
        mark.classList.toggle("picked", mark.dataset.series === series);
        mark.classList.toggle("dimmed", drawn.has(series) && mark.dataset.series !== series);
      });
    }
  };
  const keep = (series) => {
    show((kept = series));
    charts.forEach((_, chart) => (chart.dataset.kept = kept));
    buttons.forEach((button) => (button.ariaPressed = String(button.value === kept)));
    lists.forEach((list) => (list.selectedIndex = Math.max(0, [...list.options].findIndex(({ value }) => value === kept))));
  };
  const toggle = (series) => keep(series === kept ? "" : series);
  buttons.forEach((button) => {
    button.ariaPressed = "false";
    button.onpointerenter = button.onfocus = () => show(button.value);
    button.onpointerleave = button.onblur = () => show(kept);
    button.onclick = () => toggle(button.value);
  });
  lists.forEach((list) => (list.onchange = () => keep(list.value)));
  section.addEventListener("pick", ({ target, detail }) => charts.get(target)?.has(detail) && toggle(detail));
  section.addEventListener("keydown", (event) => event.key === "Escape" && keep(""));
}

document.querySelectorAll("section:has([data-series])").forEach(makePickable);
