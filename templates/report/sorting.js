// Sorts a table by the column whose heading is pressed. Empty cells go last.

const COLLATOR = new Intl.Collator(undefined, { numeric: true });

/** A figure's, or that which a class's name spells. @param {HTMLTableCellElement} cell */
function numberIn(cell) {
  return Number(cell.dataset.key ?? cell.textContent.replace("−", "-"));
}

/** Numbers come before words. @param {HTMLTableCellElement} one @param {HTMLTableCellElement} other */
function compare(one, other) {
  const [a, b] = [one, other].map(numberIn);
  if (!isNaN(a - b)) return a - b;
  return Number(isNaN(a)) - Number(isNaN(b)) || COLLATOR.compare(one.textContent, other.textContent);
}

/** @param {HTMLTableElement} table @param {HTMLTableCellElement} heading */
function sortBy(table, heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const each of table.rows[0].cells) each.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const [body] = table.tBodies;
  const rows = [...body.rows].sort((a, b) => {
    const [one, other] = [a, b].map((row) => row.cells[heading.cellIndex]);
    return Number(!one.textContent) - Number(!other.textContent) || sign * compare(one, other);
  });
  body.replaceChildren(...rows);
}

for (const table of document.querySelectorAll("table")) {
  if (!table.classList.contains("sortable")) continue;
  for (const heading of table.rows[0].cells) {
    heading.addEventListener("click", () => sortBy(table, heading));
  }
}
