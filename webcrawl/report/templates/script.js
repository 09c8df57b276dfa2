// The report reads well without this. It adds the filters, and lights up a row's arcs.
for (const input of document.querySelectorAll("input[type=search]")) {
  const rows = input.closest("section").querySelectorAll("tbody tr");
  input.hidden = false;
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/);
    for (const row of rows) {
      const text = Array.from(row.cells, (cell) => cell.textContent).join(" ").toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
  });
}

function light(row) {
  for (const arc of document.querySelectorAll(".arc")) {
    const touches = arc.dataset.rows.split(" ").includes(row);
    arc.classList.toggle("lit", touches);
    arc.classList.toggle("dim", row !== null && !touches);
  }
}

for (const row of document.querySelectorAll(".row:not(.heading)")) {
  row.addEventListener("mouseenter", () => light(row.dataset.row));
  row.addEventListener("mouseleave", () => light(null));
}
