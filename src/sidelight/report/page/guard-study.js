const shareAxis = (text) => titled(text, { range: [-0.02, 1.02], tickformat: ".0%", hoverformat: ".1%" });
const distinct = (values) => [...new Set(values)];
const grouped = { barmode: "group", hovermode: "closest", legend: { orientation: "h", y: 1.02, yanchor: "bottom" }, margin: { l: 55, r: 15, t: 80, b: 40 } };
const barTitle = (text) => ({ title: { text: `${text} (simulated)`, x: 0, xref: "paper", y: 0.97, font: { size: 14 } } });

function bars(title, axis, series) {
  const drawn = series.filter(([, , y]) => y.some((value) => value != null));
  const traces = drawn.map(([name, x, y], i) => ({ type: "bar", name, x, y, marker: { color: palette[i % palette.length] } }));
  return [[title, traces, { type: "category" }, shareAxis(axis), [], { ...grouped, ...barTitle(title) }]];
}

// Each method is a colour, and each choice of data and settings a group.
function byMethod(rows, figure, title) {
  const withData = distinct(rows.map((row) => row.data)).length > 1;
  const place = (row) => joined(withData && row.data, row.label).replaceAll(", ", "<br>") || " ";
  return bars(title, "", distinct(rows.map((row) => row.method)).map((method) => {
    const own = rows.filter((row) => row.method === method);
    return [plain(method) || "Mean", own.map(place), own.map((row) => row[figure])];
  }));
}

const byFigure = (rows, title, figures) =>
  bars(title, "", rows.map((row) => [joined(row.method, row.label) || "Mean", Object.keys(figures), Object.values(figures).map((name) => row[name])]));

const kinds = {
  accuracy: (rows) => byMethod(rows, "merged_balanced_accuracy", "Merged balanced accuracy"),
  classes: (rows) => byFigure(rows, "Recall", { Benign: "benign", Adversarial: "adversarial", Backdoor: "backdoor", Extraction: "extraction" }),
  unseen: (rows) => byFigure(rows, "Alarms", {
    "Unseen adversarial<br>and extraction": "unseen_others", "Unseen backdoor": "unseen_backdoor",
    "Benign": "false_alarm_rate", "Benign,<br>disturbed": "disturbed_alarm_rate",
  }),
  // UniGuard's Figure 5, with the likeliest class dotted.
  evasion: (rows) => distinct(rows.map((row) => joined(row.method, row.data))).map((title) => [
    title,
    rows.filter((row) => row.iterations && joined(row.method, row.data) === title).flatMap((row, i) => [
      line(plain(row.label) || "No alarm", row.iterations, row.unnoticed, palette[i % palette.length]),
      { ...line(joined(row.label, "taken as benign"), row.iterations, row.taken_as_benign, palette[i % palette.length], "dot"), showlegend: false },
    ]),
    titled("Iteration"), shareAxis("No alarm (dotted: benign)"),
  ]),
};

result.experiments.forEach((experiment, index) => {
  plotInGrid(`experiment-${index}`, experiment.plots.flatMap((kind) => kinds[kind](experiment.rows)).filter(([, traces]) => traces.length > 0));
});
