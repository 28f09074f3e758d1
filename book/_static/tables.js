// A table too wide for the page becomes a list of cards, so that no column is out of sight.

function labelCells(table) {
  const grid = [];
  [...table.rows].forEach((row, y) => {
    grid[y] ??= [];
    for (const cell of row.cells) {
      let x = 0;
      while (grid[y][x]) x++;
      for (let down = 0; down < cell.rowSpan; down++)
        for (let across = 0; across < cell.colSpan; across++)
          (grid[y + down] ??= [])[x + across] = cell;
      if (row.parentElement === table.tHead) continue;
      const headings = grid.slice(0, table.tHead?.rows.length ?? 0).map((cells) => cells[x]);
      cell.dataset.label = headings.map((th) => th?.textContent.trim()).filter(Boolean).join(", ");
      cell.classList.toggle("long", cell.textContent.length > 45);
    }
  });
}

function fitTables() {
  for (const table of document.querySelectorAll("article table")) {
    const overflows = () => table.offsetWidth > table.parentElement.clientWidth + 1;
    table.classList.remove("compact", "cards");
    if (overflows()) table.classList.add("compact");
    if (overflows()) {
      labelCells(table);
      table.classList.replace("compact", "cards");
    }
  }
}

addEventListener("load", () => {
  let width;
  new ResizeObserver(([{ contentRect }]) => {
    if (width !== contentRect.width) requestAnimationFrame(fitTables);
    width = contentRect.width;
  }).observe(document.querySelector("article") ?? document.body); // the search page has none
});
addEventListener("toggle", fitTables, true); // a folded output has no width until it is opened
