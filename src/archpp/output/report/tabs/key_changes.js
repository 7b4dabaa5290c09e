addTab({
  id: "keys",
  name: "Tiling keys",
  about: "The keys that the operator build now finds or misses, and those with another kernel type.",
  items: report.keyChanges,
  words: (change) => change.words,
  keeps: (change) => onTarget(change.set),
  draw: (changes) =>
    table(
      ["Kernel and architectures", "Keys"],
      [...groupBy(changes, (each) => each.path)],
      keyChangeRows,
      "stacks",
    ),
});

function keyChangeRows([path, changes]) {
  const said = (words) =>
    cell(
      words.map((text) => div("", text)),
      "wide",
    );
  return [
    groupHeading(place(path), 2),
    ...changes.map(({ set, words }) => memberRow(targetsOf(set), said(words))),
  ];
}
