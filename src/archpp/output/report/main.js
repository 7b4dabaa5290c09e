// Draws the view that the address names, and turns the filters and the keyboard into addresses.

const VIEWS = [
  { id: "", name: "Overview", draw: overview },
  { id: "findings", name: "Findings", all: report.findings, chosen: chosenFindings, draw: findingList },
  { id: "files", name: "Files", all: report.files, chosen: chosenFiles, draw: fileList },
  { id: "macros", name: "Macros", all: report.macros, chosen: chosenMacros, draw: macroList },
  { id: "keys", name: "Tiling keys", all: report.kernels, chosen: chosenKernels, draw: kernelList },
  { id: "ubuf", name: "Reserved UBUF", all: report.apis, chosen: chosenApis, draw: apiList },
].filter((view) => !view.all || view.all.length);

const [main, nav, filters] = ["main", "nav", "form"].map((tag) => document.querySelector(tag));
let drawn = {};
// The list from which a source was opened, kept whole so that Back returns to the same row.
let origin = {};

async function draw() {
  const asked = (state = readState());
  const view = VIEWS.find((each) => each.id === state.view) ?? VIEWS[0];
  const file = filesByPath.get(state.file);
  drawControls(view);
  if (file && (file !== drawn.file || state.line !== drawn.line)) {
    const content = await sourceView(file);
    if (state !== asked) return; // A later address has overtaken this one.
    const { firstChild, scrollTop } = main;
    if (!drawn.file)
      origin = { hash: drawn.hash, content: firstChild, scrollTop, focus: document.activeElement };
    const current = content.querySelector(".current");
    show({ content, focus: current });
    current?.scrollIntoView({ block: "center" });
  } else if (!file) {
    const list = () => element("div", { className: "view" }, view.draw(view.chosen?.()));
    show(drawn.file && origin.hash === address({}) ? origin : { content: list() });
  }
  if (file) filterSource(main.firstChild);
  drawn = { hash: address({}), file, line: state.line };
}

function show({ content, scrollTop = 0, focus }) {
  main.replaceChildren(content);
  main.scrollTo(0, scrollTop);
  if (filters.contains(document.activeElement)) return;
  (content.contains(focus ?? null) ? focus : main).focus({ preventScroll: true });
}

function drawControls(current) {
  const tabs = VIEWS.map((view) => {
    const tab = link(
      viewAddress(view.id),
      view.name,
      view.chosen && span("aside", figure(view.chosen().length)),
    );
    return Object.assign(tab, { ariaCurrent: view === current ? "page" : null });
  });
  nav.replaceChildren(...tabs);
  for (const control of filters.elements) {
    if (control.value !== state[control.name]) control.value = state[control.name];
  }
}

// A filter replaces the address, so that Back leaves the view rather than undoing each keystroke.
function setFilters(changes) {
  history.replaceState(null, "", address("path" in changes ? { file: "", line: "", ...changes } : changes));
  draw();
}

function cycle(name, step) {
  const { options, selectedIndex } = filters.elements[name];
  setFilters({ [name]: options[(selectedIndex + step + options.length) % options.length].value });
}

// From the focus if it is on a stop, and otherwise from what is on the screen.
function move(step) {
  const stops = [...main.querySelectorAll(".stop:not([hidden]), .current, tbody a, summary")];
  const top = main.getBoundingClientRect().top;
  const focused = stops.indexOf(document.activeElement);
  const visible = () => stops.findIndex((stop) => stop.getBoundingClientRect().bottom > top);
  const next = focused >= 0 ? stops[focused + step] : stops.at(visible());
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: drawn.file ? "start" : "center" });
}

const KEYS = new Map([
  ...VIEWS.map((view, index) => [String(index + 1), () => location.assign(viewAddress(view.id))]),
  ["j", () => move(1)],
  ["k", () => move(-1)],
  ["t", () => cycle("target", 1)],
  ["T", () => cycle("target", -1)],
  ["r", () => cycle("rule", 1)],
  ["R", () => cycle("rule", -1)],
  ["/", () => filters.elements.path.select()],
  ["Escape", () => setFilters({ rule: "", target: "", ...(state.path && { path: "" }) })],
]);

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const typing = filters.contains(event.target);
  const leaves = event.key === "Escape" || (event.key === "Enter" && event.target === filters.elements.path);
  const action = typing ? leaves && (() => main.focus()) : KEYS.get(event.key);
  if (!action) return;
  event.preventDefault();
  action();
});
filters.addEventListener("input", ({ target }) => setFilters({ [target.name]: target.value }));
window.addEventListener("hashchange", draw);
document.getElementById("last-view").textContent = VIEWS.length;
draw();
