const panels = result.heats.map(() => document.getElementById("heats").appendChild(document.createElement("div")));

result.heats.forEach((heat, place) => {
  const x = heat.curve.map((_, i) => i * result.block + Math.floor(result.block / 2));
  // The brightest points are drawn last, so that none is hidden.
  const order = x.map((_, i) => i).sort((a, b) => heat.relevance[a] - heat.relevance[b]);
  const sorted = (values) => order.map((i) => values[i]);
  const traces = [
    { x, y: heat.mean_relevance, yaxis: "y2", mode: "none", fill: "tozeroy", fillcolor: "#7d889655", hoverinfo: "skip" },
    { x, y: heat.curve, mode: "lines", line: { color: "#b8c0ca", width: 1 }, hoverinfo: "skip" },
    {
      x: sorted(x), y: sorted(heat.curve), mode: "markers", hovertemplate: "sample %{x}: %{marker.color:.2f}<extra></extra>",
      marker: { color: sorted(heat.relevance), size: sorted(heat.relevance).map((r) => 2.5 + 5 * r), line: { width: 0 }, opacity: 1,
        cmin: 0, cmax: 1, colorscale: [[0, "#1b0c41"], [0.25, "#932667"], [0.55, "#ed6925"], [1, "#fbbe23"]], colorbar: { thickness: 8, outlinewidth: 0, dtick: 0.5 } },
    },
  ];
  const title = `${plain(heat.name)}: trace ${heat.trace}${heat.recognised ? "" : ", which was put in another class"}`;
  const mean = { domain: [0, 0.16], range: [0, 1], tickvals: [0.5], ticktext: [`mean of ${heat.traces_in_mean}`], showgrid: false, automargin: true };
  plot(panels[place], title, traces, { title: { text: "Sample" }, anchor: "y2" }, { title: { text: "Reading" }, domain: [0.2, 1] }, [],
    { showlegend: false, hovermode: "closest", yaxis2: mean });
});
