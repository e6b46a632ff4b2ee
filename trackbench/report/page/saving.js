// Saving a table or a plot as it is shown.

function csv(figure) {
  const formula = new RegExp(`^(?:${FORMULA})`);
  const quoted = (text) => `"${(formula.test(text) ? `'${text}` : text).replaceAll('"', '""')}"`;
  const [headers, ...rows] = shownCells(figure.querySelector("table"));
  const interval = (cell) => cell.querySelector(".quiet")?.textContent.match(/-?[\d.]+/g);
  const columns = headers.flatMap((header, index) => {
    const [heading, cells] = [header.textContent, rows.map((row) => row[index])];
    const write = header.classList.contains("text") ? quoted : String;
    const column = [quoted(heading), ...cells.map((cell) => write(cell.dataset.value ?? ""))];
    const ends = ["low", "high"].map((end, at) => [
      quoted(`${heading} ${end}`),
      ...cells.map((cell) => interval(cell)?.[at] ?? ""),
    ]);
    return cells.some(interval) ? [column, ...ends] : [column];
  });
  return columns[0].map((_, line) => `${columns.map((column) => column[line])}\n`).join("");
}

function latex(figure) {
  const escaped = (text) =>
    text.replace(/./gu, (one, at) =>
      text.startsWith("--", at) ? "-{}" : (LATEX_ESCAPES[one] ?? one),
    );
  const written = (cell) => {
    const marked = cell.querySelector("[data-place]");
    const command = LATEX_PLACES[marked?.dataset.place];
    const text = escaped(cell.textContent.replace(/(?<=^|[[ ])-(?=\d)/g, "−"));
    return command ? text.replace(/^\S+/, (figure) => `${command}{${figure}}`) : text;
  };
  const line = (cells) => `${cells.map(written).join(" & ")} \\\\`;
  const [title, notes] = all(".title, .footnotes", figure).map((one) => escaped(one.textContent));
  const floats = [];
  for (const [headers, ...rows] of pageWidths(figure.querySelector("table"))) {
    const alignment = headers.map((one) => (one.classList.contains("text") ? "l" : "r")).join("");
    for (let first = 0; first < rows.length; first += LATEX_ROWS) {
      floats.push(String.raw`\begin{table*}
\caption{${title}${floats.length ? " (continued)" : ""}.}
\smallskip\centering\scriptsize\setlength{\tabcolsep}{2pt}
\begin{tabular}{${alignment}}
\toprule
${line(headers)}
\midrule
${rows.slice(first, first + LATEX_ROWS).map(line).join("\n")}
\bottomrule
\end{tabular}
\par\smallskip\raggedright\footnotesize{}${notes}
\end{table*}
`);
    }
  }
  return floats.join("\\clearpage\n"); // LaTeX can hold only so many floats that wait for a page.
}

function svg(figure) {
  const copy = figure.querySelector("svg").cloneNode(true);
  for (const hidden of all(".off", copy)) {
    hidden.replaceWith(...all("defs", hidden)); // Another tracker may have the same marker.
  }
  return new XMLSerializer().serializeToString(copy);
}

async function png(figure) {
  const image = element("img", { src: `data:image/svg+xml,${encodeURIComponent(svg(figure))}` });
  await image.decode();
  const canvas = element("canvas", { width: 4 * image.width, height: 4 * image.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

async function save(button) {
  const [figure, suffix] = [button.closest("figure"), button.dataset.save];
  const content = await { csv, tex: latex, svg, png }[suffix](figure);
  const href = URL.createObjectURL(new Blob([content]));
  element("a", { href, download: `${figure.dataset.name}.${suffix}` }).click();
}
