// The page: the reader's choice of trackers, links to sequences, and printing.

const boxes = all("#trackers input");
const [yoursList, metricList] = all("#yours, #loss-metric");
const bySequence = all("figure[data-metric]");
const sequences = all("details.sequence");

function refresh() {
  const yours = yoursList.value;
  for (const box of boxes) {
    box.disabled = box.value === yours;
    box.checked ||= box.disabled;
  }
  const chosen = new Set(boxes.filter((box) => box.checked).map((box) => box.value));
  for (const one of all("[data-tracker]")) {
    one.classList.toggle("off", !chosen.has(one.dataset.tracker));
    one.classList.toggle("yours", one.dataset.tracker === yours);
  }
  document.querySelector("#left-out").textContent =
    chosen.size < boxes.length ? `${chosen.size} of ${boxes.length} trackers are shown.` : "";
  const losses = bySequence.map((figure) => showLoss(figure, yours))[metricList.selectedIndex];
  all(".scroll table").forEach(refreshTable);
  all(".plot svg").forEach(refreshPlot);
  refreshSequences(losses ?? new Map(), yours);
}

function refreshSequences(losses, yours) {
  const lossOn = (section) => losses.get(section.dataset.sequence);
  for (const section of sequences) {
    const courses = all(".course[data-tracker]", section).filter(isShown);
    const count = (some) => new Set(some.map((one) => one.dataset.tracker)).size;
    const failing = count(courses.filter((one) => one.matches(".fails")));
    section.querySelector(".failing").textContent = `; ${failing} of ${count(courses)} trackers fail`;
    const { loss, text, rival } = lossOn(section) ?? {};
    let words = "";
    if (loss > 0) words = `${yours} loses ${text} to ${rival}`;
    else if (loss < 0) words = `${yours} leads ${rival} by ${text.replace("-", "")}`;
    else if (loss === 0) words = `${yours} ties with ${rival}`;
    section.querySelector(".loss").textContent = words;
  }
  const ranked = [...sequences].sort((a, b) => rankByLoss(lossOn(a)?.loss, lossOn(b)?.loss));
  document.querySelector("#timelines").append(...ranked);
  for (const one of all(".ranking")) one.hidden = !losses.size;
}

function openLinked(hash) {
  const section = sequences.find((one) => `#${one.id}` === decodeURIComponent(hash));
  if (!section) return;
  section.open = true;
  section.scrollIntoView();
}

// Paper cannot scroll or unfold, so every table is laid out whole and everything is opened.
addEventListener("beforeprint", () => {
  const closed = all("details:not([open])");
  const copies = all(".scroll").map((scroll) => {
    const rowOf = (cells) => element("tr", {}, ...cells.map((cell) => cell.cloneNode(true)));
    // A heading that repeats on the next page would lose a button.
    const plain = ({ className, textContent }) => element("th", { className, textContent });
    const tables = pageWidths(scroll.firstElementChild).map(([headers, ...rows]) => {
      const head = element("thead", {}, rowOf(headers.map(plain)));
      return element("table", {}, head, element("tbody", {}, ...rows.map(rowOf)));
    });
    const copy = element("div", { className: "printed" }, ...tables);
    scroll.before(copy);
    return copy;
  });
  for (const one of closed) one.open = true;
  const restore = () => {
    for (const copy of copies) copy.remove();
    for (const one of closed) one.open = false;
  };
  addEventListener("afterprint", restore, { once: true });
});

addEventListener("click", ({ target }) => {
  const actions = {
    "thead th": sortOnClick,
    "[data-save]": save,
    "[data-enlarge]": enlarge,
    "a[href^='#sequence-']": (link) => openLinked(link.hash),
    "[data-choose]": (button) => {
      for (const box of boxes) box.checked = button.dataset.choose === "all";
      refresh();
    },
  };
  for (const [selector, act] of Object.entries(actions)) {
    const found = target.closest(selector);
    if (found) act(found);
  }
  if (target.matches("dialog")) target.close(); // Only its backdrop can be hit.
});
addEventListener("change", refresh);
addEventListener("hashchange", () => openLinked(location.hash));

metricList.append(...bySequence.map((figure) => new Option(figure.dataset.metric)));
refresh();
openLinked(location.hash);
