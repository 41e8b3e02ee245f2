// Sorts a table by the column whose heading is clicked.

function makeSortable(table) {
  const body = table.tBodies[0];
  const original = [...body.rows];
  const headers = [...table.tHead.lastElementChild.cells];
  headers.forEach((header, column) => {
    if (header.classList.contains("strips")) return;
    const button = document.createElement("button");
    button.type = "button";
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

function sorted(rows, column, order) {
  const sign = order === "ascending" ? 1 : -1;
  const value = (row) => row.cells[column].dataset.value;
  const text = (row) => row.cells[column].textContent;
  if (!rows.some(value)) {
    return [...rows].sort((a, b) => sign * text(a).localeCompare(text(b), "en", { numeric: true }));
  }
  const defined = rows.filter(value).sort((a, b) => sign * (value(a) - value(b)));
  return [...defined, ...rows.filter((row) => !value(row))];
}

document.querySelectorAll("table.sortable").forEach(makeSortable);
