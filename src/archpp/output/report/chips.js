// Tables with a column for each chip. A picked target stands for its chip.

const pickedChips = () => [...new Set(pickedTargets().map((target) => report.chipOf[target]))];

// Two chips leave only the rows in which they differ. The host has no column, and so narrows nothing.
function shownChips(chips) {
  const picked = pickedChips().filter((chip) => chips.includes(chip));
  return picked.length ? picked : chips;
}

const differsByChip = (valueOn) => !state.versus || new Set(pickedChips().map(valueOn)).size > 1;

function chipTable(what, chips, items, rowsOf) {
  const headings = shownChips(chips).map((chip) => heading(chip, "chip"));
  return table([heading(what, "wide"), ...headings], items, rowsOf, "by-chip");
}

const chipCell = (text, className, title) => Object.assign(cell(span("", text), `chip ${className}`), { title });
