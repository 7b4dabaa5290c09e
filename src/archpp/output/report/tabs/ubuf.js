addTab({
  id: "ubuf",
  name: "Reserved UBUF",
  about: "The overloads that are compile errors under `--cce-disable-asc-reserved-ubuf`.",
  items: report.marks,
  words: (mark) => [mark.name, mark.signature, mark.message, mark.arches],
  keeps: (mark) => onTarget(mark.set),
  draw: (marks) => table(["API", "Overload", "Banned on"], marks, markRow, "stacks"),
});

function markRow({ name, signature, message, arches, path, line, ignored }) {
  const where = div("", place(path, line), ignored && span("aside", "left out by .gitignore"));
  return row(
    cell(element("strong", {}, code(name))),
    cell([code(signature), remark(message), where], "wide"),
    cell(arches.join(", ")),
  );
}
