// This script draws each `[data-chart]`, which holds a dashboard.web.charts.Chart as JSON.
"use strict";

const plots = new Map();

/** A canvas can't read `light-dark()`, so let an element work the colour out. */
function colorOf(figure, name) {
  figure.style.outlineColor = `var(--${name})`;
  return getComputedStyle(figure).outlineColor;
}

function drawGapsAndMarks(plot, chart, color) {
  const { ctx, bbox } = plot;
  const x = (time) => Math.min(Math.max(plot.valToPos(time, "x", true), bbox.left), bbox.left + bbox.width);
  ctx.save();
  ctx.fillStyle = color("accent");
  for (const [at] of chart.marks) ctx.fillRect(x(at) - 1, bbox.top, 2, bbox.height);
  ctx.fillStyle = color("unknown");
  ctx.globalAlpha = 0.16;
  for (const [start, end] of chart.gaps) ctx.fillRect(x(start), bbox.top, Math.max(2, x(end) - x(start)), bbox.height);
  ctx.restore();
}

function describeBucket(chart, time) {
  const index = Math.floor((time - chart.start) / chart.width);
  const start = chart.start + index * chart.width;
  const touches = (from, to) => from < start + chart.width && to >= start;
  return [
    exactTime(new Date(start * 1000)),
    ...chart.series.filter(({ counts }) => counts[index]).map(({ label, counts }) => `${label} ${counts[index].toLocaleString()}`),
    ...chart.gaps.filter(([from, to]) => touches(from, to)).slice(0, 1).map((gap) => gap[2]),
    ...chart.marks.filter(([at]) => touches(at, at)).slice(0, 2).map((mark) => mark[1]),
  ].join(" · ");
}

/** Go to the whole buckets that were dragged over. A page can handle `zoom` in its own way. */
function zoom(figure, chart, from, to) {
  const edge = (time, round) => chart.start + round((time - chart.start) / chart.width) * chart.width;
  const url = zoomedAddress(location, edge(from, Math.floor), edge(to, Math.ceil));
  if (figure.dispatchEvent(new CustomEvent("zoom", { detail: url, bubbles: true, cancelable: true }))) location.assign(url);
}

function tickLabels(ticks, step) {
  return ticks.map((tick, index) => {
    const [day, time] = wallClock(new Date(tick * 1000)).split(" ");
    if (step >= 86400) return day;
    const clock = step < 60 ? time : time.slice(0, 5);
    return index === 0 || time === "00:00:00" ? `${day.slice(5)} ${clock}` : clock;
  });
}

function draw(figure) {
  const chart = JSON.parse(figure.dataset.chart);
  const [area, caption] = [figure.querySelector(".plot"), figure.querySelector("output")];
  const hint = (caption.dataset.hint ??= caption.textContent);
  const color = (name) => colorOf(figure, name);
  const times = chart.series[0].counts.map((_, index) => chart.start + (index + 0.5) * chart.width);
  // Each series is drawn as the sum of itself and those before it, tallest first.
  let sums = times.map(() => 0);
  const stacks = chart.series.map(({ counts }) => (sums = sums.map((sum, index) => sum + counts[index])));
  const bars = uPlot.paths.bars({ size: [0.85, Infinity] });
  const axis = { stroke: color("muted"), font: "11px system-ui, Inter, sans-serif", ticks: { show: false } };
  const options = {
    width: area.clientWidth,
    height: area.clientHeight,
    padding: [8, 16, 0, 0],
    legend: { show: false },
    cursor: { y: false, points: { show: false }, drag: { setScale: false, dist: 4 } },
    tzDate: (time) => (usesLocalTime() ? new Date(time * 1000) : uPlot.tzDate(new Date(time * 1000), "UTC")),
    scales: {
      x: { range: [chart.start, chart.start + times.length * chart.width] },
      y: { range: [0, Math.max(1, ...sums) * 1.05] },
    },
    axes: [
      { ...axis, size: 24, space: 90, grid: { show: false }, values: (_, ticks, __, ___, step) => tickLabels(ticks, step) },
      {
        ...axis,
        size: 44,
        grid: { stroke: color("line"), width: 1 },
        values: (_, ticks) => ticks.map((tick) => (tick % 1 ? "" : tick.toLocaleString("en", { notation: "compact" }))),
      },
    ],
    series: [{}, ...chart.series.map((series) => ({ paths: bars, width: 0, fill: color(series.color), points: { show: false } })).reverse()],
    hooks: {
      draw: [(plot) => drawGapsAndMarks(plot, chart, color)],
      setCursor: [(plot) => (caption.textContent = plot.cursor.left < 0 ? hint : describeBucket(chart, plot.posToVal(plot.cursor.left, "x")))],
      setSelect: [({ select, posToVal }) => select.width && zoom(figure, chart, posToVal(select.left, "x"), posToVal(select.left + select.width, "x"))],
    },
  };
  plots.set(figure, { drawn: figure.dataset.chart, area, plot: new uPlot(options, [times, ...stacks.reverse()], area) });
}

function drawCharts({ again }) {
  for (const [figure, { drawn, area, plot }] of plots) {
    if (again || !area.isConnected || drawn !== figure.dataset.chart) {
      plot.destroy();
      plots.delete(figure);
    }
  }
  document.querySelectorAll("[data-chart]").forEach((figure) => plots.has(figure) || draw(figure));
}

onNewContent(() => drawCharts({ again: false }));
document.addEventListener("preferences", () => drawCharts({ again: true }));
for (const [source, name] of [[window, "resize"], [matchMedia("(prefers-color-scheme: dark)"), "change"]]) {
  source.addEventListener(name, () => drawCharts({ again: true }));
}
