// Draws what the address names, and remembers the reader's place in what was drawn before.

const REPORT_TITLE = document.title;
const MOST_VISITS = 30;

// By the id in their history entry, the views that were left. They are kept whole, open rows and all.
const visits = new Map();
let drawn = { state: {} };

async function draw() {
  const messages = readAddress();
  const asked = state;
  const tab = TABS.find((each) => each.id === state.view) ?? TABS[0];
  const file = filesByPath.get(state.file);
  const earlier = enterVisit();
  const content = earlier?.content ?? (file ? await sourceOf(file) : tabView(tab));
  if (state !== asked) return; // A later address has overtaken this one.

  const scrollTop = earlier?.scrollTop ?? (staysInPlace() ? main.scrollTop : null);
  if (content !== main.firstChild) main.replaceChildren(content);
  if (file) filterSource(content);
  const line = file && markLine(content);
  if (state.line && !line) messages.push(`${file.path} has no line “${state.line}”.`);
  drawFrame(tab, messages);
  scrollList(scrollTop ?? 0);
  if (scrollTop === null) line?.scrollIntoView({ block: "center" });
  focusOn(earlier?.focus, line || null);
  drawn = { state, visit: history.state, hash: location.hash };
}

const sourceOf = (file) => (main.firstChild.file === file ? main.firstChild : sourceView(file));

// Picking a rule or a target does not move the reader. Nor does any filter in a source.
function staysInPlace() {
  const line = main.querySelector(".current")?.dataset.line ?? "";
  const before = { ...drawn.state, line };
  const names = state.file ? ["file", "line"] : ["file", "view", "search", "path"];
  return names.every((name) => state[name] === before[name]);
}

// Returns how this entry of the history was left, if the reader is coming back to it.
function enterVisit() {
  if (!history.state) history.replaceState(Math.random(), "");
  const shown = { content: main.firstChild, scrollTop: main.scrollTop, focus: document.activeElement };
  // After quick steps through the history, the event of each step finds the address of the last.
  if (history.state === drawn.visit) return location.hash === drawn.hash ? shown : null;
  const earlier = visits.get(history.state);
  visits.delete(history.state);
  visits.set(drawn.visit, shown);
  if (visits.size > MOST_VISITS) visits.delete(visits.keys().next().value);
  return earlier;
}

// The focus stays in a filter that is being used, and otherwise goes where the keys can scroll.
function focusOn(...candidates) {
  if (form.contains(document.activeElement)) return;
  (candidates.find((each) => each && main.contains(each)) ?? main).focus({ preventScroll: true });
}

function drawFrame(current, messages) {
  const subject = state.file.slice(folderOf(state.file).length) || current.name;
  document.title = `${subject} · ${REPORT_TITLE}`;
  nav.replaceChildren(...TABS.map((tab) => tabLink(tab, tab === current)));
  drawFilters();
  const scope = remark("Only ", code(state.path.replace(/^\.\//, "")), " ", link({ path: "" }, "Show all"));
  document.getElementById("scope").replaceChildren(state.path && !state.file ? scope : "");
  showMessages(messages);
  refreshLinks();
}

function drawFilters() {
  for (const control of form.elements) {
    if (control.value !== state[control.name]) control.value = state[control.name];
  }
  const { versus } = form.elements;
  versus.disabled = !state.target;
  for (const option of versus.options) option.disabled = option.index > 0 && option.value === state.target;
}

function tabLink(tab, isCurrent) {
  const node = link(toTab(tab.id), tab.name, tab.items && span("aside", figure(chosenIn(tab).length)));
  return Object.assign(node, {
    title: tab.about.replaceAll("`", ""),
    ariaCurrent: isCurrent ? "page" : null,
  });
}

function showMessages(messages) {
  document.getElementById("messages").textContent = messages.join(" ");
}

// A filter replaces the address, so that Back leaves the view rather than undoing each keystroke.
function setFilters(changes) {
  history.replaceState(history.state, "", address(changes));
  draw();
}

form.addEventListener("input", ({ target: { name, value } }) => {
  const leavesSource = name === "search" && state.file;
  if (leavesSource) history.pushState(null, "");
  setFilters({ [name]: value, ...(leavesSource && toTab(state.view)) });
});
window.addEventListener("hashchange", draw);

// The keys. The footer lists them.

function cycle(name, step) {
  const values = [...form.elements[name].options].filter((each) => !each.disabled).map((each) => each.value);
  setFilters({ [name]: values.at((values.indexOf(state[name]) + step) % values.length) });
}

// From the focus if it is on a stop, and otherwise from the marked line or from what is on the screen.
function move(step) {
  const stops = [...main.querySelectorAll(".stop:not([hidden]), .current, tbody a, summary")].filter(
    (stop) => !stop.closest("details:not([open]) table"),
  );
  const top = (main.querySelector(".source-head")?.getBoundingClientRect().bottom ?? main.offsetTop) + 1;
  const from = [document.activeElement, main.querySelector(".current")].find((each) => stops.includes(each));
  const visible = () => stops.findIndex((stop) => stop.getBoundingClientRect().bottom > top);
  const next = from ? stops[stops.indexOf(from) + step] : stops.at(visible());
  if (!next) return;
  next.focus({ preventScroll: true });
  next.scrollIntoView({ block: "center" });
  if (next.dataset.line) goToLine(next.dataset.line);
}

const KEYS = new Map([
  ...TABS.map((tab, index) => [String(index + 1), () => location.assign(address(toTab(tab.id)))]),
  ["j", () => move(1)],
  ["k", () => move(-1)],
  ["t", () => cycle("target", 1)],
  ["T", () => cycle("target", -1)],
  ["c", () => cycle("versus", 1)],
  ["C", () => cycle("versus", -1)],
  ["r", () => cycle("rule", 1)],
  ["R", () => cycle("rule", -1)],
  ["/", () => form.elements.search.select()],
  ["Escape", () => setFilters(NO_FILTERS)],
]);
const KEYS_IN_SEARCH = new Map(["Enter", "Escape"].map((key) => [key, () => main.focus()]));

// A drop-down list keeps the focus after a choice, and would take letters and digits for its own search.
document.addEventListener("keydown", (event) => {
  const action = (event.target === form.elements.search ? KEYS_IN_SEARCH : KEYS).get(event.key);
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});
document.getElementById("last-tab").textContent = TABS.length;

draw();
