// Tables: sorting, places, and the loss of the reader's tracker on each sequence.

const PAGE_CHARACTERS = 100; // what fits across a page in small type

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const isShown = (element) => !element.classList.contains("off");
const bodyRows = (table) => all("tbody tr", table);
const rankByLoss = (a, b) => (b ?? -Infinity) - (a ?? -Infinity) || 0;

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Each body is sorted by itself, so that unranked rows stay below. Blanks stay last.
function sortBy(header, isAscending) {
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
  const value = (row) => row.cells[header.cellIndex].dataset.value;
  const isText = header.classList.contains("text");
  const order = (a, b) => (isText ? a.localeCompare(b, "en", { numeric: true }) : a - b);
  for (const body of header.closest("table").tBodies) {
    const known = [...body.rows].filter((row) => value(row) !== undefined);
    known.sort((a, b) => (isAscending ? 1 : -1) * order(value(a), value(b)));
    body.prepend(...known);
  }
}

// A click sorts figures downwards and names upwards, and another reverses that.
function sortOnClick(header) {
  const before = header.getAttribute("aria-sort");
  sortBy(header, before ? before === "descending" : header.classList.contains("text"));
}

// Makes a table's cells follow their headings, and marks the places among those that are left.
function refreshTable(table) {
  const headers = [...table.tHead.rows[0].cells];
  const rows = bodyRows(table);
  for (const [index, header] of headers.entries()) {
    if (!header.dataset.tracker) continue;
    for (const row of rows) {
      row.cells[index].className = header.className;
    }
  }
  const grid = rows.filter(isShown).map((row) => [...row.cells]);
  const areRivalsAcross = headers.some((header) => header.dataset.tracker);
  const contests = areRivalsAcross ? grid : headers.map((_, index) => grid.map((row) => row[index]));
  for (const cells of contests) {
    const rivals = cells.filter(isShown).flatMap((cell) => all("[data-merit]", cell));
    const merits = rivals.map((one) => Number(one.dataset.merit)).sort((a, b) => b - a);
    for (const one of rivals) {
      const place = 1 + merits.indexOf(Number(one.dataset.merit));
      one.dataset.place = place <= 3 && merits[0] > merits.at(-1) ? place : "";
    }
  }
}

// Puts the loss of one tracker to the best other one into a table by sequence, and sorts by it.
// Returns the losses by sequence.
function showLoss(figure, yours) {
  const table = figure.querySelector("table");
  const stale = all(".added", table);
  stale.forEach((cell) => cell.remove());
  const [names, ...headers] = table.tHead.rows[0].cells;
  const own = headers.find((header) => header.dataset.tracker === yours);
  const rivals = headers.filter((header) => header !== own && isShown(header));
  const losses = new Map();
  if (!own || !rivals.length) {
    if (stale.length) sortBy(names, true);
    return losses;
  }
  const { sign, decimals } = figure.dataset;
  for (const row of bodyRows(table)) {
    const merit = (header) => sign * row.cells[header.cellIndex].dataset.value;
    const [best] = rivals.filter((one) => !isNaN(merit(one))).sort((a, b) => merit(b) - merit(a));
    const cells = ["added", "added text"].map((className) => element("td", { className }, "–"));
    if (best && !isNaN(merit(own))) {
      const [loss, rival] = [merit(best) - merit(own), best.dataset.tracker];
      losses.set(row.cells[0].dataset.value, { loss, rival, text: loss.toFixed(decimals) });
      [cells[0].dataset.value, cells[0].textContent] = [loss, loss.toFixed(decimals)];
      cells[1].dataset.value = cells[1].textContent = rival;
    }
    row.cells[0].after(...cells);
  }
  const heading = (className, text) =>
    element("th", { className, scope: "col" }, element("button", {}, text));
  names.after(heading("added", "Loss"), heading("added text", "Best other"));
  sortBy(names.nextElementSibling, false);
  return losses;
}

// The cells that are shown, row by row, from the heading on.
function shownCells(table) {
  return [...table.rows].filter(isShown).map((row) => [...row.cells].filter(isShown));
}

// Splits the columns into runs that fit a page, each of which starts with the first column.
function pageWidths(table) {
  const rows = shownCells(table);
  const widths = rows[0].map((_, index) =>
    rows.reduce((most, row) => Math.max(most, 2 + row[index].textContent.length), 0),
  );
  const runs = [];
  let used = Infinity;
  for (let index = 1; index < widths.length; index++) {
    if (used + widths[index] > PAGE_CHARACTERS) {
      runs.push([0]);
      used = widths[0];
    }
    runs.at(-1).push(index);
    used += widths[index];
  }
  return runs.map((run) => rows.map((row) => run.map((index) => row[index])));
}
