// The whole state lives in the address, so that Back works and any view can be linked to.

// For each part of the state, what it must name; null for free text.
const STATE = {
  view: { noun: "tab", exists: (id) => TABS.some((tab) => tab.id === id) },
  rule: { noun: "finding of the rule", exists: (name) => Object.hasOwn(report.rules, name) },
  target: { noun: "target", exists: (name) => report.targets.includes(name) },
  versus: { noun: "target", exists: (name) => report.targets.includes(name) },
  search: null,
  path: null,
  file: { noun: "source for", exists: (path) => filesByPath.has(path) },
  line: null,
};

let state = {};

// Sets the state, and returns a message for each part of the address that had to be dropped.
function readAddress() {
  const params = new URLSearchParams(location.hash.slice(1));
  const messages = [];
  state = {};
  for (const [name, kind] of Object.entries(STATE)) {
    const value = params.get(name) ?? "";
    const unknown = value && kind && !kind.exists(value);
    if (unknown) messages.push(`This report has no ${kind.noun} “${value}”.`);
    state[name] = unknown ? "" : value;
  }
  if (!state.target || state.versus === state.target) state.versus = "";
  if (!state.file) state.line = "";
  return messages;
}

function address(changes) {
  return "#" + new URLSearchParams(Object.entries({ ...state, ...changes }).filter(([, value]) => value));
}

const toTab = (view, changes) => ({ view, file: "", line: "", ...changes });

// A link remembers what it changes, so that it can be kept up to date while the rest of the state moves on.
const link = (changes, ...children) => element("a", { changes, href: address(changes) }, children);

function refreshLinks() {
  for (const each of document.links) each.href = address(each.changes);
}

// Choosing the chosen target again clears the choice.
const toTarget = (name) => ({ target: name === state.target ? "" : name });

// A place is a link if the report holds its source.
function place(path, line, label = line ? `${path}:${line}` : path) {
  const text = label.split(/(?<=\/)/).map((part) => [part, element("wbr")]);
  return span("place", filesByPath.has(path) ? link({ file: path, line }, text) : text);
}

// A place as it is seen from the file `home`: a line of it, or a path from its folder.
function placeFrom(home, { path, line }) {
  const near = path.startsWith(folderOf(home)) ? path.slice(folderOf(home).length) : path;
  return place(path, line, path === home ? `line ${line}` : `${near}:${line}`);
}
