const successAxis = titled("True key first", { range: [-0.02, 1.02], tickformat: ".0%", hoverformat: ".1%" });
const counts = (values) => values.map((_, i) => i + 1);

// Methods are compared within a panel. With only one method, its settings are.
function panelsOf(rows) {
  const varies = (name) => new Set(rows.map((row) => row[name])).size > 1;
  const byMethod = varies("method");
  const series = (row) =>
    joined(byMethod ? row.method : row.label, row.settings.likelihood && `${row.likelihood} likelihood`) || "Mean";
  const names = [...new Set(rows.map(series))];
  const panels = new Map();
  for (const row of rows) {
    const title = joined(row.data, byMethod ? row.label : row.method);
    const colour = palette[names.indexOf(series(row)) % palette.length];
    panels.set(title, [...(panels.get(title) ?? []), { ...row, series: series(row), colour }]);
  }
  return [...panels];
}

// Rows that differ only in their likelihood were trained once.
function trained(rows) {
  const distinct = new Map(rows.filter((row) => row.history).reverse().map((row) => [JSON.stringify(row.history), row]));
  const kept = [...distinct.values()].reverse();
  return kept.map((row) => ({ ...row, series: kept.length > 1 ? row.series : "" }));
}

function byTraces(epoch, name) {
  return (title, rows) => {
    const lines = rows.filter((row) => row[epoch]).map((row) => line(row.series, row.traces, row[epoch].success_rate, row.colour));
    return [[title, lines, titled(`Attack traces (${name})`), successAxis]];
  };
}

const scored = (rows) => rows.filter((row) => row.epochs);
const atCount = (row, place) => row.success_by_epoch.map((rates) => rates[place]);

// Each turns one panel into a list of plots.
const kinds = {
  loss: (title, rows) => [[
    `Loss: ${title}`,
    trained(rows).flatMap(({ history, series, colour }) => [
      line(series ? `${series}, training` : "Training", counts(history.training_loss), history.training_loss, colour, "dot"),
      line(series ? `${series}, validation` : "Validation", counts(history.validation_loss), history.validation_loss, colour),
    ]),
    titled("Epoch"), titled("Loss", { hoverformat: ".4f" }),
  ]],
  divergence: (title, rows) => [[
    `KL divergence: ${title}`,
    trained(rows).map(({ history, series, colour }) => line(series || "Validation", counts(history.kl_divergence), history.kl_divergence, colour)),
    titled("Epoch"), titled("Prior to output (nats)", { rangemode: "tozero", hoverformat: ".4f" }),
  ]],
  "heat-map": (title, rows) => scored(rows).map((row) => [
    rows.length > 1 ? `${title}: ${row.series}` : `Success: ${title}`,
    [{ type: "heatmap", x: row.epochs, y: row.traces, z: row.success_by_epoch, transpose: true, zmin: 0, zmax: 1,
       colorscale: "Viridis", colorbar: { thickness: 12, tickformat: ".0%" },
       hovertemplate: "Epoch %{x}, %{y} traces: %{z:.1%}<extra></extra>" }],
    titled("Epoch"), titled("Attack traces"), [], { showlegend: false, hovermode: "closest" },
  ]),
  "success-by-epoch": (title, rows) => [[
    `${rows[0].traces.at(-1).toLocaleString("en")} traces: ${title}`,
    scored(rows).map((row) => line(row.series, row.epochs, atCount(row, row.traces.length - 1), row.colour)),
    titled("Epoch"), successAxis,
  ]],
  slices: (title, rows) => scored(rows).map((row) => [
    rows.length > 1 ? `${title}: ${row.series}` : `Success: ${title}`,
    [1, 2, 3, 4, 5].map((fifths, i) => {
      const place = row.traces.findIndex((count) => 5 * count >= fifths * row.traces.at(-1));
      return line(`${row.traces[place]} traces`, row.epochs, atCount(row, place), palette[i]);
    }),
    titled("Epoch"), successAxis,
  ]),
  "success-by-traces": byTraces("kept", "epoch chosen on validation traces"),
  "best-epoch": byTraces("best_on_attack_traces", "best epoch on attack traces"),
};

result.experiments.forEach((experiment, index) => {
  const panels = panelsOf(experiment.rows.filter((row) => row.kept));
  for (const kind of experiment.plots) {
    const plots = panels.flatMap(([title, rows]) => kinds[kind](title, rows)).filter(([, traces]) => traces.length > 0);
    plotInGrid(`experiment-${index}`, plots);
  }
});
