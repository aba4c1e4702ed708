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

// Okabe and Ito's palette, which colour-blind readers can tell apart.
const palette = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#1c2430", "#7d8896"];
const joined = (...parts) => plain(parts.filter((part) => part).join(", "));
const titled = (text, more = {}) => ({ title: { text }, ...more });

function plotInGrid(id, plots) {
  const grid = document.getElementById(id).appendChild(Object.assign(document.createElement("div"), { className: "plots" }));
  // Every cell is placed before any is drawn, since each takes its width from the grid.
  const cells = plots.map(() => grid.appendChild(document.createElement("div")));
  plots.forEach((settings, i) => plot(cells[i], ...settings));
}
