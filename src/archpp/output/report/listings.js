// The views that are one table each.

function findingList(findings) {
  return table(["Level", "Finding", "Rule"], findings, (finding) =>
    row(
      cell(severity(finding.severity)),
      cell(
        [
          place(finding.path, finding.line),
          element("div", {}, finding.message),
          element("pre", { className: "excerpt" }, finding.excerpt),
        ],
        "wide",
      ),
      cell(finding.rule, "unbroken aside"),
    ),
  );
}

function fileList(files) {
  return [remark(HEAT_LEGEND), heatMap("File", files.map(fileRow))];
}

const chosenMacros = () => report.macros.filter((macro) => inPath(macro.path));

function macroList(macros) {
  const definitionRow = (definition) => {
    const node = memberRow(
      definition.set,
      cell(definition.body === null ? span("aside", "undefined") : code(definition.body), "wide"),
      cell(definition.path && place(definition.path, definition.line), "origin"),
    );
    node.classList.toggle("left-out", !onTarget(definition.set));
    return node;
  };
  return [
    remark("Macros that are not the same on every target, at the end of the file that defines them."),
    table(["Macro and targets", "Definition", "Defined at"], macros, (macro) => [
      groupHeading(code(macro.name), 3),
      ...macro.definitions.map(definitionRow),
    ]),
  ];
}

const groupHeading = (content, colSpan) => row(element("th", { scope: "rowgroup", colSpan }, content));
const memberRow = (set, ...cells) =>
  element("tr", { className: "member" }, cell(report.sets[set].name, "targets"), ...cells);

const chosenKernels = () =>
  report.kernels.filter(
    (kernel) => inPath(kernel.path) && kernel.listings.some((each) => onTarget(each.set)),
  );

function kernelList(kernels) {
  const listingRow = ({ set, keys, remarks }) =>
    memberRow(set, cell([keys.length > 0 && keyList(keys), ...remarks.map((text) => remark(text))], "wide"));
  return [
    remark("The keys that the operator build will find. Architectures that agree share a row."),
    table(["Kernel and architectures", "Keys"], kernels, (kernel) => [
      groupHeading(place(kernel.path), 2),
      ...kernel.listings.filter((each) => onTarget(each.set)).map(listingRow),
    ]),
  ];
}

const KEY_COLUMNS = ["Key", "Kernel type", "Struct", "Group", "Fields"];
const PREVIEWED_KEYS = 8;

// A kernel may have hundreds of keys, so their table is made when it is opened.
function keyList(keys) {
  const numbers = keys.slice(0, PREVIEWED_KEYS).map(([number]) => number);
  const types = [...new Set(keys.map(([, type]) => type))].filter(Boolean).join(", ");
  const summary = element(
    "summary",
    {},
    `${counted(keys.length, "key")}: `,
    code(numbers.join(", ") + (keys.length > PREVIEWED_KEYS ? ", …" : "")),
    types && span("aside", types),
  );
  const details = element("details", {}, summary);
  const fill = () => {
    const columns = KEY_COLUMNS.map((_, column) => keys.some((key) => key[column]));
    const shown = (cells) => cells.filter((_, column) => columns[column]);
    details.append(table(shown(KEY_COLUMNS), keys, (key) => row(shown(key).map((text) => cell(code(text))))));
  };
  details.addEventListener("toggle", fill, { once: true });
  return details;
}

const chosenApis = () => report.apis.filter((api) => inPath(api.path) && onTarget(api.set));

function apiList(apis) {
  const arches = [...new Set(report.apis.flatMap((api) => api.arches))].sort();
  return [
    remark("APIs that are compile errors under ", code("--cce-disable-asc-reserved-ubuf"), "."),
    table(["API", ...arches, "Message", "Declared at"], apis, (api) =>
      row(
        cell(code(api.name), "unbroken"),
        arches.map((arch) => cell(api.arches.includes(arch) ? "banned" : span("aside", "–"))),
        cell(api.message, "wide"),
        cell(place(api.path, api.line), "origin"),
      ),
    ),
  ];
}
