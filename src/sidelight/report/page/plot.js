"use strict";

const result = JSON.parse(document.getElementById("result").textContent);
// Plotly reads some HTML in its labels, and names come from users' files.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll("%{", "%&#123;");
const line = (name, x, y, color, dash) => ({ name, x, y, mode: x.length > 1 ? "lines" : "markers", line: { color, dash, width: 2 } });

function plot(id, title, traces, xaxis, yaxis, shapes = [], changes = {}) {
  const axis = { gridcolor: "#e9edf1", zeroline: false, automargin: true };
  const layout = {
    title: { text: title + (result.simulated ? " (simulated)" : ""), x: 0, xref: "paper", font: { size: 14 } },
    font: { family: "system-ui, sans-serif", size: 12, color: "#1c2430" },
    margin: { l: 55, r: 15, t: 36, b: 40 },
    legend: { orientation: "h", y: -0.22, tracegroupgap: 0 },
    showlegend: true,
    hovermode: "x unified",
    xaxis: { ...axis, ...xaxis, title: { ...xaxis.title, standoff: 6 } },
    yaxis: { ...axis, ...yaxis },
    shapes,
    ...changes,
  };
  Plotly.react(id, traces, layout, { responsive: true, displaylogo: false, modeBarButtons: [["toImage", "resetScale2d"]] });
}
