// Okabe and Ito's palette, which colour-blind readers can tell apart.
const colours = { key: "#0072b2", label: "#d55e00", all: "#1c2430", training: "#7d8896", validation: "#009e73" };
const measured = result.bytes[0].traces.length > 0;

const mean = (rows) => rows[0].map((_, i) => rows.reduce((sum, row) => sum + row[i], 0) / rows.length);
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

function drawRanks(bytes, subject) {
  const success = rankTraces(bytes, "success_rate");
  if (bytes.length > 1) {
    const name = `All ${bytes.length} at once`;
    const all = result.all_bytes;
    success.push(...band(all, "success_rate", colours.all, name));
    success.push({ ...line(name, all.traces, all.success_rate, colours.all, "dot"), legendgroup: name });
  }
  const xaxis = { title: { text: "Attack traces" }, type: "log", dtick: "D2", tickformat: ",d", minorloglabels: "complete" };
  if (bytes[0].traces.at(-1) > 1000) xaxis.dtick = 1;
  const goal = { type: "line", xref: "paper", x0: 0, x1: 1, y0: 0.9, y1: 0.9, line: { color: "#9aa4b1", width: 1, dash: "dash" } };
  plot("success", `Success rate, ${subject}`, success, xaxis,
    { title: { text: "True key first" }, range: [-0.02, 1.02], tickformat: ".0%", hoverformat: ".1%" }, [goal]);
  plot("entropy", `Guessing entropy, ${subject}`, rankTraces(bytes, "guessing_entropy"), xaxis,
    { title: { text: "Mean rank of the true key" }, type: "log", range: [-0.05, 2.45], tickvals: [1, 4, 16, 64, 256],
      ticktext: ["1", "4", "16", "64", "256"], hoverformat: ".1f" });
}

function drawTraining(predictors, subject) {
  const series = (name) => mean(predictors.map((predictor) => predictor.history[name]));
  const epochs = series("training_loss").map((_, i) => i + 1);
  const losses = [
    line("Training", epochs, series("training_loss"), colours.training),
    line("Validation", epochs, series("validation_loss"), colours.validation),
  ];
  if (predictors.length === 1) {
    const best = predictors[0].best_epoch;
    losses.push({ name: "Kept", x: [best], y: [losses[1].y[best - 1]], mode: "markers", marker: { color: colours.all, size: 9 } });
  }
  const xaxis = { title: { text: "Epoch" }, dtick: epochs.length < 8 ? 1 : undefined };
  plot("loss", `Loss, ${subject}`, losses, xaxis, { title: { text: "Cross entropy (nats)" }, hoverformat: ".4f" });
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
  drawTraining(chosen(result.model.predictors), subject);
}

// Where only a few bytes leak, a mean would hide them, so the page opens on the most exposed.
const leaking = result.bytes.filter((byte) => byte.finding === "leaks" && byte.traces_to_90 !== null);
if (leaking.length > 0 && result.bytes.filter((byte) => byte.rank === 1).length < result.bytes.length / 2) {
  chooser.value = result.bytes.indexOf(leaking.reduce((a, b) => (b.traces_to_90 < a.traces_to_90 ? b : a)));
}
chooser.addEventListener("change", draw);
draw();
