const filesTab = {
  id: "files",
  name: "Files",
  about: HEAT_LEGEND,
  items: report.files.filter((file) => file.conditional || findingsByPath.has(file.path)),
  words: () => [],
  keeps: keepsFile,
  draw: (files) => heatMap("File", files.map(fileEntry)),
};
addTab(filesTab);

// One target leaves every file in: that it compiles nothing of one is worth seeing.
function keepsFile(file) {
  if (findingsIn(file).length) return true;
  return !state.rule && (!state.versus || file.runs.some(([, set]) => onTarget(set)));
}
