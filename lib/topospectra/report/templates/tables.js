const collator = new Intl.Collator("en", { numeric: true });

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const keyed = Array.from(body.rows, (row) => {
    const cell = row.cells[heading.cellIndex], text = cell.textContent;
    const isText = cell.className === "text";
    return { row, text, number: isText ? NaN : Number(text.replaceAll(",", "")), isMissing: text === "-" };
  });
  keyed.sort((a, b) => a.isMissing - b.isMissing || sign * (a.number - b.number || collator.compare(a.text, b.text)));
  body.append(...keyed.map((entry) => entry.row));
}

function search(box) {
  const wanted = box.value.trim().toLowerCase();
  for (const row of box.parentNode.querySelector("tbody").rows) {
    row.hidden = !Array.from(row.cells).slice(1).some((cell) => cell.textContent.toLowerCase().includes(wanted));
  }
}

for (const heading of document.querySelectorAll("th")) heading.onclick = () => sortBy(heading);
for (const box of document.querySelectorAll("input")) box.oninput = () => search(box);
