// Sorts a table by the column whose heading is clicked.

// The number that a text starts with, after any signs: "± 0.02", "−5 to under 10" or "under 5".
const LEADING_NUMBER = /^(under |<)?[^\p{L}\d–]*?([−-]?\d+(?:,\d{3})*(?:\.\d+)?(?:e[+-]?\d+)?)/u;
const byText = new Intl.Collator("en", { numeric: true }).compare;

function makeSortable(table) {
  const body = table.tBodies[0];
  const original = [...body.rows];
  const headers = [...table.tHead.lastElementChild.cells];
  headers.forEach((header, column) => {
    if (header.classList.contains("strips")) return;
    const button = Object.assign(document.createElement("button"), { type: "button", className: "sorts", title: "Sort" });
    button.append(header.firstChild);
    header.prepend(button);
    button.addEventListener("click", () => {
      const next = { ascending: "descending", descending: null };
      const order = header.ariaSort ? next[header.ariaSort] : "ascending";
      headers.forEach((each) => (each.ariaSort = each === header ? order : null));
      body.append(...(order ? sorted(original, column, order) : original));
    });
  });
}

function sortKey(cell) {
  const text = cell.textContent.trim();
  const [, isBelow, digits] = text.match(LEADING_NUMBER) ?? [];
  const number = Number(cell.dataset.value ?? digits?.replace("−", "-").replaceAll(",", ""));
  const isNumber = !Number.isNaN(number);
  const isMissing = !isNumber && (cell.classList.contains("numbers") || /^(–|$)/.test(text));
  return { text, number, isNumber, isBelow: Boolean(isBelow), isMissing };
}

// Numbers come before words, and cells without a value stay last either way.
function sorted(rows, column, order) {
  const sign = order === "ascending" ? 1 : -1;
  const ascending = (a, b) =>
    b.isNumber - a.isNumber || a.number - b.number || b.isBelow - a.isBelow || byText(a.text, b.text);
  return rows
    .map((row) => ({ row, ...sortKey(row.cells[column]) }))
    .sort((a, b) => a.isMissing - b.isMissing || sign * ascending(a, b))
    .map(({ row }) => row);
}

document.querySelectorAll("table.sortable").forEach(makeSortable);
