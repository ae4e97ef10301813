const alphabet = new Intl.Collator(undefined, { numeric: true });

function compare(a, b) {
  const difference = Number(a) - Number(b);
  return Number.isNaN(difference) ? alphabet.compare(a, b) : difference;
}

for (const table of document.querySelectorAll(".sortable")) {
  const headings = [...table.tHead.rows[0].cells];
  // Each job has a body of its own: its row, and the line under it.
  const jobs = Array.from(table.tBodies, (body) => [body, fieldsOf(body.rows[0])]);

  function sortBy(heading, direction) {
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", direction);
    const { field } = heading.dataset, sign = direction === "ascending" ? 1 : -1;
    // Undefined figures go last in either direction.
    const order = (a, b) => (a === "") - (b === "") || sign * compare(a, b);
    table.append(...jobs.toSorted(([, a], [, b]) => order(a[field], b[field])).map(([body]) => body));
  }

  // The tab remembers the view, for the way back from a job. A browser may forbid that.
  const part = table.closest("[id]"), allMetrics = part.querySelector(".all-metrics") ?? {};
  const key = `${location.pathname}#${part.id}`;
  // Jobs that were not scored have no rank, and go by their number.
  const usual = Math.max(headings.findIndex((each) => each.matches(".rank")), 0);
  let [column, direction] = [usual, "ascending"];
  try {
    [column, direction, allMetrics.checked] = JSON.parse(sessionStorage[key]);
  } catch {}
  function show() {
    // An order is never left without its column.
    if (!headings[column] || (headings[column].matches(".secondary") && !allMetrics.checked)) {
      [column, direction] = [usual, "ascending"];
    }
    sortBy(headings[column], direction);
    try {
      sessionStorage[key] = JSON.stringify([column, direction, allMetrics.checked]);
    } catch {}
  }
  show();
  part.addEventListener("change", show);
  for (const heading of headings) {
    heading.addEventListener("click", () => {
      column = heading.cellIndex;
      direction = heading.getAttribute("aria-sort") === "ascending" ? "descending" : "ascending";
      show();
    });
  }
}
