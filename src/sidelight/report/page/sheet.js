const numbers = (values) => (typeof values === "string" ? values.trim().split(" ").map((text) => (Number.isNaN(+text) ? null : +text)) : values);
const roles = { others: "#b8c0ca", key: "#c0392b" };

function settingsOf({ title, x, y, curves, bars = [], log_x, log_y }) {
  const colourOf = (i) => (curves.length > palette.length ? `hsl(${(i * 330) / curves.length}, 65%, 42%)` : palette[i]);
  const traces = curves.map((curve, i) => {
    const trace = line(plain(curve.name), numbers(curve.x), numbers(curve.y), roles[curve.role] ?? colourOf(i));
    trace.line.width = log_x ? 1.5 : 1;
    // Where the key leads at one sample only, a line would show nothing.
    return curve.role === "key" ? { ...trace, mode: "markers", marker: { size: 4, color: roles.key } } : trace;
  });
  const shapes = bars.map((level) => ({ type: "line", xref: "paper", x0: 0, x1: 1, y0: level, y1: level, line: { color: "#1c2430", width: 1, dash: "dash" } }));
  const axis = (text, log) => titled(text, log ? { type: "log", dtick: "D2", tickformat: ",d", minorloglabels: "complete" } : {});
  return [plain(title), traces, axis(x, log_x), axis(y, log_y), shapes, { hovermode: "closest", showlegend: curves.length > 1 }];
}

for (const wide of result.plots.filter((own) => !own.small)) plotInGrid("wide", [settingsOf(wide)]);
plotInGrid("grid", result.plots.filter((own) => own.small).map(settingsOf));
