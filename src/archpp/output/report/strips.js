// The strips beside a source: a bar where a target compiles the lines, and dots where it does not.

const MOST_STRIPS = 16;

const isEveryTarget = (set) => !report.sets[set].members.includes("0");

function whereCompiled(set) {
  if (isEveryTarget(set)) return "compiled everywhere";
  return report.sets[set].members.includes("1") ? `compiled on ${report.sets[set].name}` : "compiled nowhere";
}

// The targets of each strip. Where they would crowd out the code, those that agree on a file share one.
function stripsOf(file) {
  if (!file.runs.length) return [];
  if (report.targets.length <= MOST_STRIPS) return report.targets.map((target) => [target]);
  const sets = [...new Set(file.runs.map(([, set]) => set))];
  return [...groupBy(report.targets, (target) => sets.map((set) => holds(set, target)).join()).values()];
}

// A shared strip goes by the name of a picked target, if it has one.
function stripLabel(targets) {
  const picked = pickedTargets().find((target) => targets.includes(target));
  const name = picked ?? targets[0];
  const label = link(toTarget(name), name, targets.length > 1 && ` (+${targets.length - 1})`);
  return Object.assign(label, { title: targets.join(", "), ariaCurrent: picked ? "true" : null });
}

function stripBars(strips, set) {
  if (set === undefined) return div("strips");
  const title = `These lines are ${whereCompiled(set)}`;
  return element(
    "div",
    { className: isEveryTarget(set) ? "strips everywhere" : "strips", title, role: "img", ariaLabel: title },
    strips.map(([target]) => element("i", { className: holds(set, target) ? "on" : "off" })),
  );
}

function pickStrips(view, strips) {
  view.querySelector(".labels").replaceChildren(...strips.map(stripLabel));
  const picked = strips.map((targets) => pickedTargets().some((target) => targets.includes(target)));
  for (const bars of view.querySelectorAll(".block .strips")) {
    for (const [index, bar] of [...bars.children].entries()) bar.classList.toggle("chosen", picked[index]);
  }
}
