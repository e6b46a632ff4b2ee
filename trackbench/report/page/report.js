"use strict";

// A click sorts figures downwards and names upwards, and another reverses that. Blanks stay last.
function sortBy(header) {
  const isText = header.classList.contains("text");
  const before = header.getAttribute("aria-sort");
  const isAscending = before ? before === "descending" : isText;
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", isAscending ? "ascending" : "descending");

  const value = (row) => row.cells[header.cellIndex].dataset.value;
  const order = (a, b) => (isText ? a.localeCompare(b, "en", { numeric: true }) : a - b);
  for (const body of header.closest("table").tBodies) {
    const known = [...body.rows].filter((row) => value(row) !== undefined);
    known.sort((a, b) => (isAscending ? 1 : -1) * order(value(a), value(b)));
    body.prepend(...known);
  }
}

document.addEventListener("click", ({ target }) => {
  const header = target.closest("thead th");
  if (header) sortBy(header);
  const link = target.closest("a[href^='#sequence-']");
  if (link) document.querySelector(link.hash).open = true;
});
