// What every view shares: the packed data, the state in the address, and the making of elements.

async function unpack(name) {
  const binary = atob(document.getElementById(`pack-${name}`).textContent);
  const bytes = Uint8Array.from(binary, (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// See contents.py. A `set` anywhere in it is an index into `report.sets`.
const report = await unpack("index");
const holds = (set, target) => report.sets[set].members[target] === "1";

// The whole state lives in the address, so that Back works and any view can be linked to.
function readState() {
  const params = new URLSearchParams(location.hash.slice(1));
  const names = ["view", "rule", "target", "path", "file", "line"];
  const read = Object.fromEntries(names.map((name) => [name, params.get(name) ?? ""]));
  if (!report.targets.includes(read.target)) read.target = "";
  if (!Object.hasOwn(report.rules, read.rule)) read.rule = "";
  return read;
}

let state = readState();

function address(changes) {
  return "#" + new URLSearchParams(Object.entries({ ...state, ...changes }).filter(([, value]) => value));
}

const viewAddress = (view, changes) => address({ view, file: "", line: "", ...changes });
const chosenTarget = () => report.targets.indexOf(state.target);
const onTarget = (set) => !state.target || holds(set, chosenTarget());

// The leading "./" lets a filter hold to the start of a path.
const inPath = (path) => `./${path}`.toLowerCase().includes(state.path.trim().toLowerCase());
const wanted = (finding) => (!state.rule || finding.rule === state.rule) && onTarget(finding.set);

// The only way that anything gets onto the page. Strings become text nodes, never markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children.flat()) if (child || child === 0) node.append(child);
  return node;
}

const span = (className, ...children) => element("span", { className }, ...children);
const link = (href, ...children) => element("a", { href }, ...children);
const code = (text) => element("code", {}, text);
const remark = (...children) => element("p", { className: "remark" }, ...children);
const empty = (text) => element("p", { className: "empty" }, text);
const section = (title, ...children) => element("section", {}, element("h2", {}, title), ...children);
const figure = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (items, amount) => items.reduce((total, item) => total + amount(item), 0);

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(key(item))) groups.set(key(item), []);
    groups.get(key(item)).push(item);
  }
  return groups;
}

const filesByPath = new Map(report.files.map((file) => [file.path, file]));
const findingsByPath = groupBy(report.findings, (finding) => finding.path);
const findingsIn = (file) => (findingsByPath.get(file.path) ?? []).filter(wanted);
const chosenFindings = () => report.findings.filter((finding) => wanted(finding) && inPath(finding.path));
const chosenFiles = () =>
  report.files.filter((file) => inPath(file.path) && (!state.rule || findingsIn(file).length));

// A place is a link if the report holds its source.
function place(path, line) {
  const parts = (line ? `${path}:${line}` : path).split(/(?<=\/)/);
  const text = parts.flatMap((part) => [part, element("wbr")]);
  return span("place", filesByPath.has(path) ? link(address({ file: path, line }), text) : text);
}

const SEVERITY_SIGNS = { error: "✕", warning: "▲", note: "●" };
const severity = (name, text = name) => span(`severity ${name}`, `${SEVERITY_SIGNS[name]} ${text}`);
