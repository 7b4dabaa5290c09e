const API_CELLS = {
  available: ["✓", "fine"],
  partial: ["part", "warning"],
  stub: ["stub", "error"],
  missing: ["–", ""],
};

addTab({
  id: "apis",
  name: "APIs",
  about:
    "The SDK's public functions, as `archpp apis` lists them. ✓ available, part: only some overloads, " +
    "stub: compiles and does nothing, – missing.",
  items: report.apis,
  words: (api) => [api.name],
  keeps: (api) => differsByChip((chip) => verdictOn(api, chip)?.status),
  draw: (apis) => chipTable("Function", apiChips(), apis, apiRow),
});

const verdictOn = (api, chip) => api.verdicts.find((verdict) => verdict.chips.includes(chip));
const apiChips = () => report.chips.filter((chip) => verdictOn(report.apis[0], chip));

function apiRow(api) {
  const evidence = ({ status, chips, reason, line }) =>
    div("cause", `${status} on ${chips.join(", ")}`, reason && `: ${reason}`, remark(code(line)));
  const verdicts = shownChips(apiChips()).map((chip) => verdictOn(api, chip));
  return row(
    cell(
      onDemand(code(api.name), () => div("", api.verdicts.map(evidence))),
      "wide",
    ),
    verdicts.map(({ status, reason }) => chipCell(...API_CELLS[status], reason || status)),
  );
}
