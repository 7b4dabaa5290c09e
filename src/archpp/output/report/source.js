// A file's source, with its findings in place. Lines that the same targets compile form one block,
// which the browser lays out only when it comes into view.

const BLOCK_LINES = 200;

async function sourceView(file) {
  const [pack, position] = report.packedAt[report.files.indexOf(file)];
  const listing = new Listing((await unpack(pack))[position]);
  const strips = stripsOf(file);
  const view = element(
    "div",
    { className: `source ${lens.name}`, file, strips, onclick: clickLine },
    sourceHead(file),
    sourceBlocks(file, listing, strips),
  );
  view.style.setProperty("--strips", strips.length || 1);
  return view;
}

function sourceHead({ path }) {
  const folder = folderOf(path);
  const title = element("h2", {}, span("folder", folder), path.slice(folder.length));
  return div("source-head", div("strips labels"), div("", title, remark()));
}

function sourceBlocks(file, listing, strips) {
  const lineOf = (finding) => Math.max(1, Math.min(finding.line, listing.lineCount));
  const findings = groupBy(findingsByPath.get(file.path) ?? [], lineOf);
  const insertions = groupBy(lens.insertions(file, strips), ([after]) => after);
  const inserted = (after) => (insertions.get(after) ?? []).map(([, block]) => block);
  const runs = new Map(file.runs.map((run) => [run[0], run]));
  const blocks = inserted(0);
  let run = [];
  let block;
  for (let number = 1; number <= listing.lineCount; number++) {
    if (runs.has(number) || blocks.at(-1) !== block || number % BLOCK_LINES === 1) {
      run = runs.get(number) ?? run;
      blocks.push((block = linesBlock(run, runs.has(number), strips)));
    }
    const here = findings.get(number) ?? [];
    block.lastChild.append(listing.line(number, here[0]));
    blocks.push(...here.map((finding) => findingBlock(finding, number)), ...inserted(number));
  }
  for (const each of blocks) each.style.setProperty("--lines", each.lastChild.childElementCount);
  return blocks;
}

function linesBlock(run, opensRun, strips) {
  const [, set, effects] = run;
  return element("div", { className: "block", set, effects, opensRun }, stripBars(strips, run), div("lines"));
}

function findingBlock(finding, line) {
  const block = element(
    "div",
    { className: `finding stop ${finding.severity}`, tabIndex: -1, finding },
    div("", severity(finding.severity), finding.message, span("aside", finding.rule)),
    buildList(finding.builds),
    finding.notes.map((note) => remark(placeFrom(finding.path, note), ": ", note.message)),
    finding.help && remark(`Help: ${finding.help}`),
  );
  block.dataset.line = line;
  return block;
}

function clickLine({ target }) {
  const line = target.closest("[data-line]")?.dataset.line;
  if (line && !target.closest("a")) goToLine(line);
}

// Like a filter, this replaces the address: Back leaves the file rather than retracing each step.
function goToLine(line) {
  history.replaceState(history.state, "", address({ line }));
  showMessages(readAddress());
  markLine(main.firstChild);
  refreshLinks();
}

// Returns the line that the address names, if the file has it.
function markLine(view) {
  view.querySelector(".current")?.classList.remove("current");
  const line = view.querySelector(`.line[data-line="${CSS.escape(state.line)}"]`);
  line?.classList.add("current");
  view.querySelector(".source-head .remark").textContent = sourceRemark(view.file, line?.closest(".block"));
  return line;
}

function sourceRemark(file, block) {
  if (!file.runs.length) return "It is not known which targets compile this file.";
  return block ? `Line ${state.line} is ${lens.where(block.set)}.` : lens.remark(file);
}

// Filters change a source in place, so that the reader's position is kept.
function filterSource(view) {
  const targets = state.target ? pickedTargets() : report.targets;
  for (const { set, effects, opensRun, classList, lastChild: lines } of view.querySelectorAll(".block")) {
    if (set === undefined) continue;
    classList.toggle("left-out", !targets.some((target) => holds(set, target)));
    classList.toggle("differs", Boolean(state.versus) && onTarget(set));
    lines.className = `lines ${lens.effectOn(targets, effects)}`;
    lines.firstChild.classList.toggle("stop", opensRun && lens.isStop(set));
  }
  for (const block of view.querySelectorAll(".finding")) block.hidden = !wanted(block.finding);
  pickStrips(view, view.strips);
}
