// A file's source, with its findings in place. Lines that the same targets compile form one block,
// which the browser lays out only when it comes into view.

const BLOCK_LINES = 200;

async function sourceView(file) {
  const [pack, position] = report.packedAt[report.files.indexOf(file)];
  const listing = new Listing((await unpack(pack))[position]);
  const strips = stripsOf(file);
  const view = element(
    "div",
    { className: "source", file, strips, onclick: clickLine },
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
  const sets = new Map(file.runs);
  const blocks = [];
  let set, lines;
  for (let number = 1; number <= listing.lineCount; number++) {
    if (sets.has(number) || findings.has(number - 1) || number % BLOCK_LINES === 1) {
      set = sets.get(number) ?? set;
      lines = div("lines");
      const opensRun = sets.has(number);
      blocks.push(element("div", { className: "block", set, opensRun }, stripBars(strips, set), lines));
    }
    const here = findings.get(number) ?? [];
    lines.append(listing.line(number, here[0]));
    blocks.push(...here.map((finding) => findingBlock(finding, number)));
  }
  for (const block of blocks) block.style.setProperty("--lines", block.lastChild.childElementCount);
  return blocks;
}

function findingBlock(finding, line) {
  const block = element(
    "div",
    { className: `finding stop ${finding.severity}`, tabIndex: -1, finding },
    div("", severity(finding.severity), finding.message, span("aside", finding.rule)),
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
  if (block) return `Line ${state.line} is ${whereCompiled(block.set)}.`;
  if (state.versus) return `Only one of ${state.target} and ${state.versus} compiles the tinted lines.`;
  const hint = state.target ? `${state.target} leaves out the dimmed ones` : "Pick a target to dim the rest";
  return `${counted(file.conditional, "line")} under architecture conditions. ${hint}.`;
}

// Filters change a source in place, so that the reader's position is kept.
function filterSource(view) {
  const targets = state.target ? pickedTargets() : report.targets;
  for (const { set, opensRun, classList, lastChild: lines } of view.querySelectorAll(".block")) {
    if (set === undefined) continue;
    const differs = Boolean(state.versus) && onTarget(set);
    classList.toggle("left-out", !targets.some((target) => holds(set, target)));
    classList.toggle("differs", differs);
    lines.firstChild.classList.toggle("stop", opensRun && (state.versus ? differs : !isEveryTarget(set)));
  }
  for (const block of view.querySelectorAll(".finding")) block.hidden = !wanted(block.finding);
  pickStrips(view, view.strips);
}
