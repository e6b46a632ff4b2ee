// Plots: closing the gaps that hidden trackers leave in a legend, and enlarging a picture.

const fullHeights = new WeakMap();

function refreshPlot(svg) {
  const box = svg.viewBox.baseVal;
  if (!fullHeights.has(svg)) fullHeights.set(svg, box.height);
  const keys = all("[data-part=key]", svg);
  const entries = all("[data-part=name]", svg).map((name, index) => {
    const { e: x, f: y } = name.querySelector("text").transform.baseVal[0].matrix;
    return { x, y, parts: [name, keys[index]] };
  });
  let [lift, lowest, lowestShown] = [0, 0, 0];
  for (const [index, { x, y, parts }] of entries.entries()) {
    const next = entries[index + 1];
    for (const part of parts) part.setAttribute("transform", `translate(0 ${-lift})`);
    lowest = Math.max(lowest, y);
    lowestShown = Math.max(lowestShown, isShown(parts[0]) ? y - lift : entries[0].y);
    if (next?.x !== x) lift = 0;
    else if (!isShown(parts[0])) lift += next.y - y;
  }
  // The legend is the last thing in a plot, and entries that are no tracker's end it.
  const endsWithTracker = all("text", svg).at(-1).closest("[data-part=name]");
  const height = fullHeights.get(svg) - (endsWithTracker ? lowest - lowestShown : 0);
  svg.setAttribute("viewBox", `0 0 ${box.width} ${height}`);
  svg.setAttribute("height", `${height}pt`);
}

function enlarge(button) {
  const picture = button.querySelector("img") ?? button.closest(".plot").firstElementChild;
  const dialog = document.querySelector("dialog");
  dialog.querySelector("span").textContent = picture.alt ?? "";
  dialog.lastElementChild.replaceChildren(picture.cloneNode(true));
  dialog.showModal();
}
