const findingsTab = {
  id: "findings",
  name: "Findings",
  about: "What `archpp check` reports.",
  items: report.findings,
  words: (finding) => [finding.rule, finding.severity, finding.message, finding.excerpt],
  keeps: wanted,
  draw: (findings) => table(["Level", "Finding", "Rule"], findings, findingRow, "stacks"),
};
addTab(findingsTab);

function findingRow({ path, line, message, excerpt, rule, severity: level }) {
  const quoted = element("pre", { className: "excerpt" }, excerpt);
  return row(
    cell(severity(level)),
    cell([place(path, line), div("", message), quoted], "wide"),
    cell(rule, "aside"),
  );
}
