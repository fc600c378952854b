"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const COLOURS = ["#1f5fae", "#d9730d", "#1a8a6a", "#b0428f", "#7a5cc4", "#8c6d1f", "#c23b3b", "#3c9bc4", "#5a6675", "#6f9a1d"];
const GREY = "#5a6675";
const colour = (position) => COLOURS[position % COLOURS.length];
// Plotly reads a few HTML tags and %{...} in text, and users' names must stay text.
const inert = (text) => text.replace(/[&<>%]/g, (character) => `&#${character.charCodeAt(0)};`);
const names = data.systems.map(inert);

function plot(id, traces, layout) {
  const axis = { gridcolor: "#edf0f3", zeroline: false, automargin: true, fixedrange: true };
  Plotly.react(id, traces, {
    font: { family: getComputedStyle(document.body).fontFamily, color: "#1c2430", size: 12 },
    margin: { l: 10, r: 10, t: 10, b: 10 },
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" },
    showlegend: true,
    ...layout,
    xaxis: { ...axis, ...layout.xaxis },
    yaxis: { ...axis, ...layout.yaxis },
  }, { displayModeBar: false, responsive: true });
}

function drawAgainstR({ systems, break_evens, hand_off_everything }, r) {
  const bands = systems.map((system, position) => ({
    x: [...system.r, ...[...system.r].reverse()], y: [...system.high, ...[...system.low].reverse()],
    mode: "lines", fill: "toself", fillcolor: colour(position) + "22", line: { width: 0 }, hoverinfo: "skip", showlegend: false,
  }));
  const lines = systems.map((system, position) => ({
    x: system.r, y: system.cost, name: names[position], mode: system.r.length > 1 ? "lines" : "markers",
    line: { color: colour(position), width: 2.5 }, hovertemplate: "%{y:.3f}",
  }));
  const span = [Math.min(...systems.map((s) => s.r[0])), Math.max(...systems.map((s) => s.r.at(-1)))];
  const everything = {
    x: span, y: [hand_off_everything, hand_off_everything], name: "hand off everything", mode: "lines",
    line: { color: GREY, width: 1.5, dash: "dash" }, hoverinfo: "skip",
  };
  const flips = {
    x: break_evens.map((point) => point.r), y: break_evens.map((point) => point.cost), name: "break-even",
    mode: "markers+text", texttemplate: "r = %{x:.2f}", textposition: "top left", hoverinfo: "skip",
    marker: { color: "#fff", size: 10, line: { color: "#1c2430", width: 2 } },
  };
  plot("against-r", [...bands, ...lines, everything, flips], {
    hovermode: "x unified",
    xaxis: {
      type: "log", range: [Math.log10(span[0]) - 0.03, Math.log10(span[1]) + 0.03], hoverformat: ".3g",
      tickvals: data.r, ticktext: data.r_labels, title: { text: "r: hand-offs per wrong answer" },
    },
    // Costs differ most at a high r, and a linear axis would flatten the crossings before it.
    yaxis: systems.every((system) => system.low.every((low) => low > 0))
      ? { type: "log", dtick: "D2", minorloglabels: "complete", title: { text: "cost per message" } }
      : { rangemode: "tozero", title: { text: "cost per message" } },
    shapes: [{ type: "line", x0: r, x1: r, yref: "paper", y0: 0, y1: 1, line: { color: GREY, width: 1, dash: "dot" } }],
  });
}

function drawAgainstThreshold(curves, r) {
  byId("thresholds").hidden = !curves.length;
  if (!curves.length) return;
  const drawn = new Set();
  const lines = curves.filter((curve) => !drawn.has(String(curve.costs[r])) && drawn.add(String(curve.costs[r]))).map((curve) => ({
    x: curve.thresholds, y: curve.costs[r], mode: "lines", hovertemplate: "%{x:.3f}: %{y:.3f}",
    name: names[curve.system].replace(/@[^@]*$/, ""), line: { color: colour(curve.system), width: 2.5 },
  }));
  const dots = curves.filter((curve) => curve.threshold !== null).map((curve) => ({
    x: [curve.threshold], y: [curve.chosen[r]], name: names[curve.system], mode: "markers", hovertemplate: "%{y:.3f}",
    marker: { color: colour(curve.system), size: 12, line: { color: "#fff", width: 2 } },
  }));
  plot("against-threshold", [...lines, ...dots], {
    xaxis: { title: { text: "confidence threshold" } },
    yaxis: { rangemode: "tozero", title: { text: "cost per message" } },
  });
}

function drawTeams([teams, costs]) {
  const labels = teams.map(inert);
  const roomy = byId("heat").clientWidth > 55 * teams.length + 150;
  plot("heat", [{
    type: "heatmap", x: labels, y: labels, z: costs.map((row) => row.map((cost) => cost || null)), zmin: 0, xgap: 2, ygap: 2,
    colorscale: [[0, "#e6effa"], [1, "#123e75"]], showscale: false, hoverongaps: false, texttemplate: roomy ? "%{z:.4f}" : "",
    hovertemplate: "%{y} answered as %{x}: %{z:.4f} per message<extra></extra>",
  }], {
    showlegend: false, plot_bgcolor: "#fafbfc",
    xaxis: { type: "category", showgrid: false, title: { text: "the answer's team" } },
    yaxis: { type: "category", showgrid: false, autorange: "reversed", title: { text: "the right team", standoff: 20 } },
  });
}

function update() {
  const [scenario, r, system] = ["scenario", "r", "system"].map((id) => byId(id).value);
  for (const part of document.querySelectorAll("[data-cell]")) part.hidden = part.dataset.cell !== `${scenario} ${r}`;
  for (const part of document.querySelectorAll("[data-system]")) part.hidden = part.dataset.system !== system;
  const charts = data.scenarios[scenario];
  drawAgainstR(charts.against_r, data.r[r]);
  drawAgainstThreshold(charts.against_threshold, r);
  byId("teams").hidden = !charts.teams;
  if (charts.teams) drawTeams(charts.teams[r][system]);
}

for (const control of document.querySelectorAll("select")) control.addEventListener("change", update);
update();
