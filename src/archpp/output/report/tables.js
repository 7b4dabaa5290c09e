// Tables that stay quick at any length, and the cells that several of them use.

const PAGE_ROWS = 100;

const cell = (content, className = "") => element("td", { className }, content);
const row = (...cells) => element("tr", {}, ...cells);
const heading = (content, className = "") => element("th", { scope: "col", className }, content);

// Rows are made a page at a time, as the end of the table comes into view.
function table(headings, items, rowsOf) {
  if (!items.length) return empty("Nothing matches the filters.");
  const body = element("tbody");
  const more = element("button", { type: "button", className: "more", onclick: addPage });
  const watcher = new IntersectionObserver((entries) => entries.at(-1).isIntersecting && addPage());
  let shown = 0;

  function addPage() {
    body.append(...items.slice(shown, shown + PAGE_ROWS).flatMap(rowsOf));
    shown += PAGE_ROWS;
    more.hidden = shown >= items.length;
    more.textContent = more.hidden ? "" : `${figure(items.length - shown)} more`;
    if (more.hidden) watcher.disconnect();
  }

  watcher.observe(more);
  addPage();
  const head = row(headings.map((each) => (each instanceof Node ? each : heading(each))));
  return element("div", {}, element("table", {}, element("thead", {}, head), body), more);
}

// Choosing the chosen target again clears the choice.
function targetLink(name) {
  return link(address({ target: name === state.target ? "" : name }), name);
}

// Rounding never hides that some code is, or is not, compiled.
function percentage(part, whole) {
  return part === 0 || part === whole
    ? (100 * part) / whole
    : Math.min(99, Math.max(1, Math.round((100 * part) / whole)));
}

function heatCell(files, target) {
  const whole = sum(files, (file) => file.conditional);
  const part = sum(files, (file) => file.compiled[target]);
  const node = cell(!whole ? "" : part ? percentage(part, whole) : "–", "heat");
  node.classList.toggle("chosen", target === chosenTarget());
  if (whole) {
    node.style.setProperty("--share", part / whole);
    node.title = `${report.targets[target]} compiles ${figure(part)} of ${counted(whole, "line")}`;
  }
  return node;
}

function findingCounts(findings) {
  const groups = groupBy(findings, (finding) => finding.severity);
  return Object.keys(SEVERITY_SIGNS)
    .filter((name) => groups.has(name))
    .map((name) => Object.assign(severity(name, figure(groups.get(name).length)), { title: `${name}s` }));
}

// Each entry has a `label` and the `files` that it adds up.
function heatMap(what, entries) {
  const headings = report.targets.map((name) =>
    heading(targetLink(name), name === state.target ? "heat chosen" : "heat"),
  );
  return table([what, "Findings", heading("Lines", "number"), ...headings], entries, ({ label, files }) =>
    row(
      cell(label(), "wide"),
      cell(findingCounts(files.flatMap(findingsIn))),
      cell(figure(sum(files, (file) => file.conditional)), "number"),
      report.targets.map((_, target) => heatCell(files, target)),
    ),
  );
}

const HEAT_LEGEND = "Of the lines under architecture conditions, the percentage that each target compiles.";
