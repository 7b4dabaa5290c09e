// A file's source, with a strip for each target. Lines that the same targets compile form one block,
// which the browser lays out only when it comes into view.

const BLOCK_LINES = 200;
const SYNTAX = new RegExp(
  [
    String.raw`(?<comment>//.*|/\*[^]*?(?:\*/|(?![^])))`,
    String.raw`(?<literal>"(?:[^"\\\n]|\\[^])*"|(?<!\w)'(?:[^'\\\n]|\\.){1,8}')`,
    String.raw`(?<directive>^[ \t]*#[ \t]*\w+)`,
  ].join("|"),
  "gm",
);

class Listing {
  constructor(text) {
    this.text = text;
    this.starts = [0, ...Array.from(text.matchAll(/\n/g), (match) => match.index + 1), text.length + 1];
    this.lineCount = this.starts.length - 1;
    this.tokens = Array.from(text.matchAll(SYNTAX), (match) => ({
      start: match.index,
      end: match.index + match[0].length,
      kind: Object.keys(match.groups).find((kind) => match.groups[kind]),
    }));
    this.nextToken = 0;
  }

  // Stretches must be painted in order.
  paint(start, end) {
    const nodes = [];
    while (start < end) {
      const token = this.tokens[this.nextToken] ?? { start: end, end };
      const inside = token.start <= start;
      const stop = Math.min(end, inside ? token.end : token.start);
      nodes.push(inside ? span(token.kind, this.text.slice(start, stop)) : this.text.slice(start, stop));
      if (inside && stop === token.end) this.nextToken++;
      start = stop;
    }
    return nodes;
  }

  // Lines from `first` up to `next`. A finding's columns count code points, not UTF-16 units.
  lines(first, next, finding) {
    const [start, end] = [this.starts[first - 1], this.starts[next - 1] - 1];
    if (!finding) return this.paint(start, end);
    const characters = Array.from(this.text.slice(start, end));
    const [from, to] = [0, finding.length].map(
      (length) => start + characters.slice(0, finding.column - 1 + length).join("").length,
    );
    return [...this.paint(start, from), element("mark", {}, this.paint(from, to)), ...this.paint(to, end)];
  }
}

async function sourceView(file) {
  const neighbours = report.files.filter((each) => each.pack === file.pack);
  const listing = new Listing((await unpack(file.pack))[neighbours.indexOf(file)]);
  const findings = groupBy(findingsByPath.get(file.path) ?? [], (each) =>
    Math.min(each.line, listing.lineCount),
  );
  const sets = new Map(file.runs);
  const starts = blockStarts(listing.lineCount, sets.keys(), [...findings.keys(), Number(state.line)]);
  const blocks = [];
  let set;
  for (const [index, first] of starts.slice(0, -1).entries()) {
    set = sets.get(first) ?? set;
    const block = codeBlock(listing, first, starts[index + 1], set, findings.get(first)?.[0]);
    block.classList.toggle("stop", sets.has(first) && !isEveryTarget(set));
    block.classList.toggle("current", first === Number(state.line));
    blocks.push(block, ...(findings.get(first) ?? []).map(findingBlock));
  }
  const view = element("div", { className: "source" }, sourceHead(file), blocks);
  view.style.setProperty("--targets", report.targets.length);
  return view;
}

// The last of them is one past the end. Each of `alone` gets a block to itself.
function blockStarts(lineCount, changes, alone) {
  const starts = new Set([...changes, ...alone.flatMap((line) => [line, line + 1]), lineCount + 1]);
  for (let line = 1; line <= lineCount; line += BLOCK_LINES) starts.add(line);
  const isLine = (line) => Number.isInteger(line) && line >= 1 && line <= lineCount + 1;
  return [...starts].filter(isLine).sort((a, b) => a - b);
}

const isEveryTarget = (set) => !report.sets[set].members.includes("0");

function sourceHead(file) {
  const facts = file.runs.length
    ? `${counted(file.conditional, "line")} under architecture conditions`
    : "It is not known which targets compile this file.";
  return element(
    "div",
    { className: "source-head" },
    element("div", { className: "strips labels" }, report.targets.map(targetLink)),
    element(
      "div",
      {},
      element("h2", {}, file.path),
      remark(facts, ". A bar marks what a target compiles; pick a target to dim the rest."),
    ),
  );
}

function codeBlock(listing, first, next, set, finding) {
  const known = set !== undefined;
  const strips = element(
    "div",
    { className: known && isEveryTarget(set) ? "strips everywhere" : "strips" },
    known &&
      report.targets.map((_, target) => element("i", { className: holds(set, target) ? "on" : "off" })),
  );
  if (known) {
    const title = `Compiled on ${report.sets[set].name}`;
    Object.assign(strips, { title, role: "img", ariaLabel: title });
  }
  const numbers = Array.from({ length: next - first }, (_, index) => first + index).join("\n");
  const block = element(
    "div",
    { className: "block", tabIndex: -1 },
    strips,
    element("pre", { className: "numbers", ariaHidden: "true" }, numbers),
    element("pre", { className: "text" }, listing.lines(first, next, finding)),
  );
  block.style.setProperty("--lines", next - first);
  return Object.assign(block, { set });
}

function findingBlock(finding) {
  const notePlace = ({ path, line }) =>
    path === finding.path ? link(address({ line }), `line ${line}`) : place(path, line);
  const block = element(
    "div",
    { className: `finding stop ${finding.severity}`, tabIndex: -1 },
    element("div", {}, severity(finding.severity), finding.message, span("aside", finding.rule)),
    finding.notes.map((note) => remark(notePlace(note), ": ", note.message)),
    finding.help && remark(`Help: ${finding.help}`),
  );
  return Object.assign(block, { finding });
}

// Filters change a source in place, so that the reader's position is kept.
function filterSource(view) {
  for (const [index, label] of view.querySelectorAll(".labels a").entries()) {
    label.href = targetLink(report.targets[index]).href;
    label.ariaCurrent = index === chosenTarget() ? "true" : null;
  }
  for (const block of view.querySelectorAll(".block")) {
    if (block.set === undefined) continue;
    const compiled = state.target ? onTarget(block.set) : report.sets[block.set].members.includes("1");
    block.classList.toggle("left-out", !compiled);
  }
  for (const block of view.querySelectorAll(".finding")) block.hidden = !wanted(block.finding);
  view.classList.toggle("picked", Boolean(state.target));
  view.style.setProperty("--chosen", chosenTarget());
}
