// Tables that stay quick at any length, and the rows that several of them use.

const PAGE_ROWS = 100;

const cell = (content, className = "") => element("td", { className }, content);
const row = (...cells) => element("tr", {}, cells);
const heading = (content, className = "") => element("th", { scope: "col", className }, content);

// Rows are made a page at a time, as the end of the table comes into view.
function table(headings, items, rowsOf, className = "") {
  const body = element("tbody");
  const more = element("button", { type: "button", className: "more", onclick: addPage });
  const watcher = new IntersectionObserver((entries) => entries.at(-1).isIntersecting && addPage());
  let shown = 0;

  function addPage() {
    body.append(...items.slice(shown, shown + PAGE_ROWS).flatMap(rowsOf));
    shown += PAGE_ROWS;
    more.hidden = shown >= items.length;
    more.textContent = more.hidden ? "" : `${figure(items.length - shown)} more`;
    if (more.hidden) watcher.disconnect();
  }

  watcher.observe(more);
  addPage();
  const head = row(headings.map((each) => (each instanceof Node ? each : heading(each))));
  return div("", element("table", { className }, element("thead", {}, head), body), more);
}

// Makes as many rows as it takes to get that far down.
function scrollList(top) {
  const more = () => main.querySelector(".more:not([hidden])");
  while (main.scrollHeight < top + main.clientHeight && more()) more().click();
  main.scrollTo(0, top);
}

// A table may be in groups: a heading, and below it a row for each set of targets.
const groupHeading = (content, colSpan) => row(element("th", { scope: "rowgroup", colSpan }, content));
const memberRow = (targets, ...cells) =>
  element("tr", { className: "member" }, cell(targets, "targets"), cells);

// What may be long is made when it is opened.
function onDemand(summary, content) {
  const details = element("details", {}, element("summary", {}, summary));
  details.addEventListener("toggle", () => details.append(content()), { once: true });
  return details;
}
