addTab({
  ...findingsTab,
  id: "fixed",
  name: "Findings that went",
  about: "What `archpp check` reported before the change, at the lines of that time.",
  items: report.fixed,
  draw: (findings) => findingTable(findings, (path, line) => span("place", `${path}:${line}`)),
});
