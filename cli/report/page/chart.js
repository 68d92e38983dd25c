// The time of each frame. Where there are more frames than pixels, a column stands for several.

const CHART = {height: 220, left: 52, right: 8, top: 12, bottom: 24};

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

function chartColumns(limit) {
  const together = Math.ceil(report.chart.length / limit);
  const columns = [];
  report.chart.forEach(([first, count, mean, max, gpu], index) => {
    if (index % together === 0) columns.push({first, count: 0, sum: 0, max: 0, gpuSum: 0});
    const column = columns.at(-1);
    column.last = first + count - 1;
    column.count += count;
    column.sum += mean * count;
    column.gpuSum += gpu * count;
    column.max = Math.max(column.max, max);
  });
  return columns.map(column =>
    ({...column, mean: column.sum / column.count, gpu: column.gpuSum / column.count}));
}

function describeColumn(event, column) {
  const several = column.count > 1;
  showTip(event, several ? `Frames ${column.first} to ${column.last}` : `Frame ${column.first}`, {
    [several ? "Mean time" : "Time"]: duration(column.mean),
    ...(several && {Worst: duration(column.max)}),
    ...(column.gpu && {"GPU busy": duration(column.gpu)}),
  });
}

function chartLayout(width) {
  const inner = Math.max(width - CHART.left - CHART.right, 10);
  const columns = chartColumns(inner / 2);
  const step = inner / columns.length;
  const floor = CHART.height - CHART.bottom;
  // One long stall must not flatten all the other frames.
  const ceiling = 1.05 * Math.min(report.frame_time.max_ns, 6 * report.frame_time.median_ns) ||
    report.frame_time.max_ns;
  return {
    width, columns, step, floor, ceiling,
    x: index => CHART.left + index * step,
    y: ns => floor - (floor - CHART.top) * Math.min(ns / ceiling, 1),
  };
}

function chartAxes({width, columns, step, ceiling, x, y}) {
  const times = ticks(ceiling, 5).flatMap(ns => [
    shape("line", {x1: CHART.left, x2: width - CHART.right, y1: y(ns), y2: y(ns)}),
    shape("text", {x: CHART.left - 8, y: y(ns) + 4, "text-anchor": "end"}, roundDuration(ns)),
  ]);
  // Frames of several processes repeat their numbers, which then mark no one place.
  const first = columns[0].first, last = columns.at(-1).last;
  const rising = columns.every((column, index) => !index || column.first > columns[index - 1].first);
  const stride = ticks(last - first, width / 70)[1] ?? 1;
  const numbers = [];
  for (let frame = Math.ceil(first / stride) * stride; rising && frame <= last; frame += stride) {
    const middle = x(columns.findLastIndex(column => column.first <= frame)) + step / 2;
    if (middle < width - 4 * whole(frame).length)
      numbers.push(shape("text", {x: middle, y: CHART.height - 6, "text-anchor": "middle"}, whole(frame)));
  }
  return [...times, ...numbers];
}

function chartBars({columns, step, floor, x, y}, className, field) {
  const gap = step >= 4 ? Math.max(1, step / 8, step - 48) : 0;
  const outline = columns.map((column, index) =>
    `M${x(index) + gap / 2} ${floor}V${y(column[field])}h${step - gap}V${floor}z`);
  return shape("path", {class: className, d: outline.join("")});
}

function worstMarkers({columns, step, x, y}) {
  return report.worst_frames.map((frame, rank) => {
    const holds = column => column.first <= frame.frame && frame.frame <= column.last;
    const index = [column => holds(column) && column.max >= frame.time_ns, holds]
      .map(test => columns.findIndex(test)).find(found => found >= 0) ?? 0;
    const marker = shape("circle", {cx: x(index) + step / 2, cy: y(frame.time_ns), r: 5, "data-rank": rank});
    marker.classList.toggle("picked", rank === pickedRank);
    marker.onclick = () => {
      pickFrame(rank);
      byId("worst").scrollIntoView({block: "nearest", behavior: "smooth"});
    };
    marker.onpointermove = event => {
      event.stopPropagation();
      showTip(event, `Frame ${frame.frame}`, {Time: duration(frame.time_ns)});
    };
    return marker;
  });
}

function drawChart() {
  const layout = chartLayout(byId("chart").clientWidth);
  const cursor = shape("rect", {class: "cursor", y: CHART.top, height: layout.floor - CHART.top});
  const svg = shape("svg", {height: CHART.height, role: "img", "aria-label": "Time of each frame"},
    ...chartAxes(layout),
    chartBars(layout, "peak", "max"), chartBars(layout, "frame", "mean"), chartBars(layout, "busy", "gpu"),
    cursor, ...worstMarkers(layout));
  svg.onpointerleave = () => {
    cursor.setAttribute("width", 0);
    hideTip();
  };
  svg.onpointermove = event => {
    const index = Math.floor((event.clientX - svg.getBoundingClientRect().left - CHART.left) / layout.step);
    if (!layout.columns[index]) return svg.onpointerleave();
    cursor.setAttribute("x", layout.x(index));
    cursor.setAttribute("width", layout.step);
    describeColumn(event, layout.columns[index]);
  };
  byId("chart").replaceChildren(svg);
}

function showChart() {
  byId("frames").hidden = !report.frame_time.total_ns;
  byId("key-gpu").hidden = !report.gpu_busy.total_ns;
  if (report.frame_time.total_ns) drawToFit(drawChart);
}
