// The first view: findings by rule, and the heat map of folders.

const HEAT_ROWS = 40;

function overview() {
  const anyConditional = report.files.some((file) => file.conditional);
  return [
    report.unreadable.length > 0 &&
      section(
        "Not checked",
        report.unreadable.map((message) => remark(message)),
      ),
    section("Findings by rule", report.findings.length ? ruleTable() : empty("No findings.")),
    section(
      "Who compiles what",
      anyConditional
        ? [remark(HEAT_LEGEND), heatMap("Path", folderRows(chosenFiles()))]
        : empty("No code stands under an architecture condition."),
    ),
  ];
}

function ruleTable() {
  const groups = [...groupBy(chosenFindings(), (finding) => finding.rule)];
  groups.sort(([, one], [, other]) => other.length - one.length);
  return table(["Rule", "Findings", heading("Files", "number"), "Reports"], groups, ([rule, findings]) =>
    row(
      cell(link(viewAddress("findings", { rule }), rule), "unbroken"),
      cell(findingCounts(findings)),
      cell(figure(new Set(findings.map((finding) => finding.path)).size), "number"),
      cell(withCode(report.rules[rule]), "wide"),
    ),
  );
}

// The rules describe themselves with `backticks`.
const withCode = (text) => text.split("`").map((part, index) => (index % 2 ? code(part) : part));

// Starts with one row for everything, and opens the largest rows for as long as the table stays short.
function folderRows(files) {
  const rows = [folderRow("", files)].filter(hasConditions);
  for (;;) {
    const fits = (each) => rows.length === 1 || rows.length - 1 + each.parts().length <= HEAT_ROWS;
    const [largest] = rows.filter((each) => each.parts && fits(each)).sort((a, b) => b.size - a.size);
    if (!largest) return rows;
    rows.splice(rows.indexOf(largest), 1, ...largest.parts());
  }
}

function folderRow(folder, files) {
  const below = (file) => file.path.slice(0, file.path.indexOf("/", folder.length) + 1);
  const parts = () =>
    [...groupBy(files, below)].map(([inner, held]) =>
      inner ? folderRow(inner, held) : looseRow(folder, held),
    );
  return groupRow(files, parts, address({ path: `./${folder}` }), folder);
}

// The files that lie directly in a folder.
function looseRow(folder, files) {
  return groupRow(
    files,
    () => files.map(fileRow),
    viewAddress("files", { path: `./${folder}` }),
    `${folder}*`,
  );
}

function groupRow(files, parts, href, name) {
  if (files.length === 1) return fileRow(files[0]);
  let opened;
  return {
    files,
    size: sum(files, (file) => file.conditional),
    parts: () => (opened ??= parts().filter(hasConditions)),
    label: () => [span("place", link(href, name)), span("aside", counted(files.length, "file"))],
  };
}

const fileRow = (file) => ({ files: [file], label: () => place(file.path) });
const hasConditions = ({ files }) => files.some((file) => file.conditional);
