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
  const rowsOf = (macro) =>
    macro.definitions.map((definition, index) => {
      const node = row(
        !index && element("th", { scope: "rowgroup", rowSpan: macro.definitions.length }, code(macro.name)),
        cell(report.sets[definition.set].name, "targets"),
        cell(definition.body === null ? span("aside", "undefined") : code(definition.body), "wide"),
        cell(definition.path && place(definition.path, definition.line), "origin"),
      );
      node.classList.toggle("continued", index > 0);
      node.classList.toggle("left-out", !onTarget(definition.set));
      return node;
    });
  return [
    remark("Macros that are not the same on every target, at the end of the file that defines them."),
    table(["Macro", "Targets", "Definition", "Defined at"], macros, rowsOf),
  ];
}

const chosenKernels = () => report.kernels.filter((kernel) => inPath(kernel.path) && onTarget(kernel.set));

function kernelList(kernels) {
  return [
    remark("The keys that the operator build will find. Architectures that agree share a row."),
    table(["Kernel", "Architectures", "Keys"], kernels, (kernel) =>
      row(
        cell(place(kernel.path), "origin"),
        cell(report.sets[kernel.set].name, "targets"),
        cell(
          [kernel.keys.length > 0 && keyList(kernel), ...kernel.remarks.map((text) => remark(text))],
          "wide",
        ),
      ),
    ),
  ];
}

// A kernel may have thousands of keys, so their table is made when it is opened.
function keyList(kernel) {
  const first = kernel.keys.slice(0, 8).map(([key]) => key);
  const preview = first.join(", ") + (kernel.keys.length > first.length ? ", …" : "");
  const details = element(
    "details",
    {},
    element("summary", {}, `${counted(kernel.keys.length, "key")}: `, code(preview)),
  );
  const keyRow = (key) => row(key.map((text) => cell(code(text))));
  const fill = () =>
    details.append(table(["Key", "Kernel type", "Struct", "Group", "Fields"], kernel.keys, keyRow));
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
