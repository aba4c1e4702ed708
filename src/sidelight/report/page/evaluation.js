// Okabe and Ito's palette, which colour-blind readers can tell apart.
const colours = { key: "#0072b2", label: "#d55e00", all: "#1c2430", training: "#7d8896", validation: "#009e73" };
const measured = result.bytes[0].traces.length > 0;

const mean = (rows) =>
  rows[0].slice(0, Math.min(...rows.map((row) => row.length))).map((_, i) => rows.reduce((sum, row) => sum + row[i], 0) / rows.length);
const curveOf = (byte, likelihood) => (byte.likelihood === likelihood ? byte : byte.other_likelihood);

function band(curve, quantity, colour, legendgroup) {
  const edge = { x: curve.traces, mode: "lines", line: { width: 0 }, showlegend: false, hoverinfo: "skip", legendgroup };
  return [
    { ...edge, y: curve[quantity + "_low"] },
    { ...edge, y: curve[quantity + "_high"], fill: "tonexty", fillcolor: colour + "22" },
  ];
}

function rankTraces(bytes, quantity) {
  return ["key", "label"].flatMap((likelihood) => {
    const curves = bytes.map((byte) => curveOf(byte, likelihood));
    const name = (likelihood === "key" ? "Key" : "Label") + " likelihood";
    const middle = line(name, curves[0].traces, mean(curves.map((curve) => curve[quantity])), colours[likelihood]);
    const edges = curves.length === 1 ? band(curves[0], quantity, colours[likelihood], name) : [];
    return [...edges, { ...middle, legendgroup: name }];
  });
}

const tracesAxis = (traces) => ({
  title: { text: "Attack traces" }, type: "log", dtick: traces.at(-1) > 1000 ? 1 : "D2", tickformat: ",d", minorloglabels: "complete",
});

function drawRanks(bytes, subject) {
  const success = rankTraces(bytes, "success_rate");
  if (bytes.length > 1) {
    const name = `All ${bytes.length} at once`;
    const all = result.all_bytes;
    success.push(...band(all, "success_rate", colours.all, name));
    success.push({ ...line(name, all.traces, all.success_rate, colours.all, "dot"), legendgroup: name });
  }
  const xaxis = tracesAxis(bytes[0].traces);
  const goal = { type: "line", xref: "paper", x0: 0, x1: 1, y0: 0.9, y1: 0.9, line: { color: "#9aa4b1", width: 1, dash: "dash" } };
  plot("success", `Success rate, ${subject}`, success, xaxis,
    { title: { text: "True key first" }, range: [-0.02, 1.02], tickformat: ".0%", hoverformat: ".1%" }, [goal]);
  plot("entropy", `Guessing entropy, ${subject}`, rankTraces(bytes, "guessing_entropy"), xaxis,
    { title: { text: "Mean rank of the true key" }, type: "log", range: [-0.05, 2.45], tickvals: [1, 4, 16, 64, 256],
      ticktext: ["1", "4", "16", "64", "256"], hoverformat: ".1f" });
}

function drawKeyRank({ traces, log2_low, log2_high }) {
  const bounds = [
    line("Lower bound", traces, log2_low, colours.key, "dot"),
    { ...line("Upper bound", traces, log2_high, colours.key), fill: "tonexty", fillcolor: colours.key + "22" },
  ];
  const bits = 8 * result.bytes.length;
  plot("key-rank", `Rank among the values of ${result.bytes.length} bytes`, bounds, tracesAxis(traces),
    { title: { text: "log₂ of the rank" }, range: [-0.02 * bits, bits], dtick: bits / 8, hoverformat: ".1f" });
}

function drawEvidence(bytes, subject) {
  const { block, mean_trace, aligned } = bytes[0].evidence;
  const samples = mean_trace.map((_, i) => i * block + Math.floor(block / 2));
  const xaxis = { title: { text: aligned ? "Sample, after alignment" : "Sample" } };
  const trace = { ...line("Mean trace", samples, mean_trace, colours.training), yaxis: "y2" };
  trace.line.width = 1;
  const maps = bytes.map((byte) => byte.evidence.relevance);
  const above = { yaxis2: { domain: [0.72, 1], gridcolor: "#e9edf1", zeroline: false, nticks: 3 }, showlegend: false };
  if (bytes.length === 1) {
    const relevance = { ...line("Evidence", samples, maps[0], colours.key), fill: "tozeroy" };
    plot("evidence", `Evidence, ${subject}`, [trace, relevance], xaxis, { title: { text: "Evidence" }, domain: [0, 0.68] }, [], above);
    return;
  }
  const heat = { type: "heatmap", x: samples, y: bytes.map((byte) => String(byte.index)), z: maps, showscale: false,
    colorscale: [[0, "#ffffff"], [1, colours.key]], hovertemplate: "Byte %{y}, sample %{x}: %{z:.2f}<extra></extra>" };
  plot("evidence", "Evidence for each byte", [trace, heat], xaxis,
    { title: { text: "Key byte" }, type: "category", domain: [0, 0.68] }, [], { ...above, hovermode: "closest" });
}

// Each list has the trials of one byte.
function drawTrials(id, title, lists) {
  const byName = Map.groupBy(lists.flat(), (trial) => trial.name);
  const names = [...byName.keys()];
  const count = (name, outcome) => byName.get(name).filter((trial) => trial.outcome === outcome).length;
  const said = (name, outcome) => count(name, outcome) > 0 && outcome + (lists.length > 1 ? ` for ${count(name, outcome)}` : "");
  const colourOf = (name) => (count(name, "kept") > 0 ? colours.key : count(name, "learns the text") > 0 ? colours.label : "#b8c0ca");
  const bars = {
    type: "bar", orientation: "h", y: names, marker: { color: names.map(colourOf) },
    x: names.map((name) => Math.max(mean(byName.get(name).map((trial) => [trial.information]))[0], 0)),
    text: names.map((name) => [said(name, "kept"), said(name, "learns the text")].filter(Boolean).join(", ")),
    hovertemplate: "%{y}: %{x:.4f}<extra></extra>",
  };
  plot(id, title, [bars], { title: { text: "Bits a trace" }, rangemode: "tozero" }, { autorange: "reversed", dtick: 1 }, [],
    { showlegend: false, hovermode: "closest" });
}

function drawTraining(predictors, subject) {
  const heaviest = (predictor) => predictor.members.filter((member) => member.best_epoch > 0).sort((a, b) => b.weight - a.weight)[0];
  const networks = predictors.map(heaviest);
  document.getElementById("training").hidden = networks.includes(undefined);
  if (networks.includes(undefined)) return;
  const series = (name) => mean(networks.map((network) => network.history[name]));
  const epochs = series("training_loss").map((_, i) => i + 1);
  const losses = [
    line("Training", epochs, series("training_loss"), colours.training),
    line("Validation", epochs, series("validation_loss"), colours.validation),
  ];
  if (predictors.length === 1) {
    const best = networks[0].best_epoch;
    losses.push({ name: "Kept", x: [best], y: [losses[1].y[best - 1]], mode: "markers", marker: { color: colours.all, size: 9 } });
  }
  const xaxis = { title: { text: "Epoch" }, dtick: epochs.length < 8 ? 1 : undefined };
  plot("loss", `Loss, ${subject}`, losses, xaxis, { title: { text: result.model.loss === "cross-entropy" ? "Cross entropy (nats)" : "Loss" }, hoverformat: ".4f" });
  plot("divergence", `KL divergence, ${subject}`, [line("Validation", epochs, series("kl_divergence"), colours.validation)],
    xaxis, { title: { text: "Prior to output (nats)" }, rangemode: "tozero", hoverformat: ".4f" });
}

const chooser = document.getElementById("byte");
if (result.bytes.length > 1) chooser.add(new Option(`mean of ${result.bytes.length} bytes`, "all"));
result.bytes.forEach((byte, place) => chooser.add(new Option(`byte ${byte.index}`, place)));

function draw() {
  const chosen = (items) => (chooser.value === "all" ? items : [items[chooser.value]]);
  const subject = chooser.selectedOptions[0].text;
  if (measured) drawRanks(chosen(result.bytes), subject);
  if (result.bytes[0].evidence) drawEvidence(chosen(result.bytes), subject);
  const predictors = chosen(result.model.predictors);
  if (result.model.effort !== null) drawTrials("candidates", `Candidates, ${subject}`, predictors.map((predictor) => predictor.candidates));
  drawTraining(predictors, subject);
}

// Where only a few bytes leak, a mean would hide them, so the page opens on the most exposed.
const leaking = result.bytes.filter((byte) => byte.finding === "leaks" && byte.traces_to_90 !== null);
if (leaking.length > 0 && result.bytes.filter((byte) => byte.rank === 1).length < result.bytes.length / 2) {
  chooser.value = result.bytes.indexOf(leaking.reduce((a, b) => (b.traces_to_90 < a.traces_to_90 ? b : a)));
}
chooser.addEventListener("change", draw);
draw();
if (result.key_rank) drawKeyRank(result.key_rank);
if (result.model.leakages.length > 0) drawTrials("leakages", "Leakage models, at a quick look", [result.model.leakages]);
