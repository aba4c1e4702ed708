const dashes = ["solid", "dash", "dashdot"];

result.confusion.forEach((row, truth) => {
  const total = row.reduce((a, b) => a + b, 0);
  row.forEach((count, chosen) => {
    const cell = document.getElementById("confusion").rows[truth + 1].cells[chosen + 1];
    const hue = truth === chosen ? "0 114 178" : "213 94 0";
    if (count > 0) cell.style.background = `rgb(${hue} / ${0.06 + 0.4 * Math.sqrt(count / total)})`;
  });
});

const curves = result.detection.filter((row) => row.roc !== null);
const chooser = document.getElementById("outcome");

function draw() {
  const benign = result.detection.find((row) => row.benign).traces;
  // No false alarm at all has no place on a log axis, so it is drawn at half of one.
  const floor = 0.5 / benign;
  const xaxis = { title: { text: "False alarms" }, type: "log", range: [Math.log10(floor), 0], dtick: 1, tickformat: ".1~%" };
  const yaxis = { title: { text: "Attacks caught" }, range: [-0.02, 1.02], tickformat: ".0%", hoverformat: ".1%" };
  const quoted = { type: "line", yref: "paper", y0: 0, y1: 1, x0: 0.01, x1: 0.01, line: { color: "#9aa4b1", width: 1, dash: "dash" } };
  const traces = (rows) => rows.map((row) => {
    const siblings = [...new Set(curves.filter((other) => other.class === row.class && other.method !== null && !other.held_out).map((other) => other.method))];
    const colour = row.class === null ? "#1c2430" : palette[(result.classes.indexOf(row.class) + palette.length - 1) % palette.length];
    const dash = row.held_out ? "dot" : dashes[Math.max(siblings.indexOf(row.method), 0) % dashes.length];
    return line(plain(row.method ?? row.class ?? "all attacks"), row.roc.false_alarms.map((x) => Math.max(x, floor)), row.roc.detection, colour, dash);
  });
  const shown = curves.filter((row) => row.outcome === chooser.value);
  const byMethod = shown.filter((row) => row.method !== null);
  document.getElementById("by-method").hidden = byMethod.length === 0;
  const layout = { hovermode: "closest", legend: { orientation: "h", y: -0.16 }, margin: { l: 55, r: 15, t: 36, b: 130, autoexpand: false } };
  plot("by-class", "By class", traces(shown.filter((row) => row.method === null)), xaxis, yaxis, [quoted], layout);
  if (byMethod.length > 0) plot("by-method", "By method", traces(byMethod), xaxis, yaxis, [quoted], layout);
}

if (curves.length > 0) {
  const wording = { all: "all attacks", worked: "attacks that worked", failed: "attacks that failed" };
  for (const outcome of new Set(curves.map((row) => row.outcome))) chooser.add(new Option(wording[outcome], outcome));
  chooser.addEventListener("change", draw);
  draw();
} else {
  document.getElementById("curves")?.remove();
}
