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
