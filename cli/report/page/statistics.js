// Why work is slow: pipeline statistics, compiled shaders, transfers, GPU memory and counters.

const TREND_HEIGHT = 30;

const quantity = value =>
  Math.abs(value) >= 1e15 || (value && Math.abs(value) < 1e-4)
    ? value.toExponential(2)
    : value.toLocaleString("en-US", Math.abs(value) >= 1000 ? {maximumFractionDigits: 0} : {maximumSignificantDigits: 4});

function byteSize(bytes) {
  const units = ["bytes", "KB", "MB", "GB", "TB"];
  let unit = 0;
  for (; bytes >= 999.5 && unit < units.length - 1; unit++) bytes /= 1024;
  return `${Number(bytes.toPrecision(3))}\u00a0${units[unit]}`;
}

// A GPU spends far less than a nanosecond on a pixel.
function fineDuration(ns) {
  if (ns >= 999.5) return duration(ns);
  const [value, unit] = ns >= 0.9995 ? [ns, "ns"] : [ns * 1000, "ps"];
  return `${Number(value.toPrecision(3))}\u00a0${unit}`;
}

// What the trace does not tell sorts below every value.
function figureColumn(title, valueOf, show) {
  return {
    title,
    value: item => valueOf(item) ?? -Infinity,
    show: (value, item) => (Number.isFinite(value) ? show(value, item) : "–"),
  };
}

function titleColumn(title, items, nameOf) {
  const several = items.some(item => item.pid !== items[0].pid);
  return {
    title,
    value: item => visible(nameOf(item)) + (several ? ` (pid ${item.pid})` : ""),
    show: name => element("div", "name", name),
  };
}

// A band from the least to the most in each step of time, on a scale that includes zero.
function trendGraph(trend) {
  const canvas = withAttributes(element("canvas", ""), {role: "img", "aria-label": "Over time"});
  const node = element("div", "trend", canvas);
  drawToFit(node, () => {
    const {context, colour} = startDrawing(canvas, node.clientWidth, TREND_HEIGHT);
    const low = Math.min(0, ...trend.min),
      high = Math.max(0, ...trend.max);
    const yOf = value => (TREND_HEIGHT - 2) * (1 - (value - low) / (high - low || 1));
    const step = node.clientWidth / trend.min.length;
    trend.min.forEach((least, index) => {
      const top = yOf(trend.max[index]);
      context.fillStyle = colour("wash");
      context.fillRect(index * step, top, step + 0.5, yOf(0) - top);
      context.fillStyle = colour("gpu");
      context.fillRect(index * step, top, step + 0.5, yOf(least) - top + 2);
    });
  });
  return node;
}

function trendColumn(items, trends) {
  return {
    title: "Over time",
    value: item => items.indexOf(item),
    show: index => (trends[index].min.length ? trendGraph(trends[index]) : "–"),
  };
}

function addTable(section, columns, items) {
  if (!items.length) return;
  byId(section).hidden = false;
  byId(section).append(new Table(columns, items, -1).node);
}

const titleOfAmounts = row =>
  row.steady || !data.steady.time_ns ? row.title : `${row.title} (only at the start or end)`;

function showStatistics() {
  const rows = data.statistics,
    shaders = data.shader_statistics;
  const perCall = (title, keyOf, show = quantity) =>
    figureColumn(title, row => (keyOf(row) in row ? row[keyOf(row)] / row.count : null), show);
  addTable(
    "statistics",
    [
      titleColumn("Pass or dispatch", rows, titleOfAmounts),
      perCall("Time", () => "time_ns", duration),
      figureColumn("Overdraw", row => row.overdraw, value => `${value.toFixed(2)}×`),
      figureColumn("Per pixel", row => row.ns_per_pixel, fineDuration),
      perCall("Vertices", () => "input_vertices"),
      figureColumn("Clipped", row => row.clipped, percent),
      perCall(
        "Most invocations",
        row => `${row.busiest_stage}_invocations`,
        (count, row) => `${quantity(count)} ${row.busiest_stage}`,
      ),
      figureColumn("Each", row => row.ns_per_invocation, fineDuration),
    ],
    rows,
  );
  addTable(
    "statistics",
    [
      titleColumn("Compiled shader", shaders, shader =>
        `${shader.shader_name || shader.shader.slice(0, 8)}: ${shader.stage}`,
      ),
      figureColumn("Registers", shader => shader.registers, whole),
      figureColumn("Spills", shader => shader.spills, whole),
      figureColumn("Instructions", shader => shader.instructions, whole),
    ],
    shaders,
  );
}

function showTransfers() {
  addTable(
    "transfers",
    [
      titleColumn("Copy, fill or upload", data.transfers, row =>
        `${row.domain.toUpperCase()} ${titleOfAmounts(row)}`,
      ),
      figureColumn("Rate", row => row.bytes_per_second, rate => `${byteSize(rate)}/s`),
      figureColumn("Per call", row => row.bytes / row.count, byteSize),
      figureColumn("Calls", row => row.count, whole),
      figureColumn("Time", row => row.time_ns, duration),
    ],
    data.transfers,
  );
}

function showMemory() {
  const {heaps, allocations} = data.gpu_memory;
  for (const heap of heaps) {
    if (heap.growing)
      addNotice(
        "notes",
        "GPU memory still grows",
        `By ${byteSize(heap.growth_bytes_per_second)} a second at the end, in ${heap.name}.`,
      );
    if (heap.over_budget) addNotice("notes", "GPU memory is over its budget", `In ${heap.name}.`);
  }
  addTable(
    "memory",
    [
      titleColumn("Heap", heaps, heap => heap.name),
      figureColumn("Peak", heap => heap.peak_bytes, byteSize),
      figureColumn("Budget", heap => heap.budget_bytes, byteSize),
      trendColumn(heaps, data.heap_trends),
    ],
    heaps,
  );
  addTable(
    "memory",
    [
      titleColumn("Largest allocations", allocations, ({name, kind}) =>
        name ? `${name} (${kind})` : `unnamed ${kind}`,
      ),
      figureColumn("Peak", group => group.peak_bytes, byteSize),
      figureColumn("Objects", group => group.count, whole),
    ],
    allocations,
  );
}

function showCounters() {
  const figure = (title, key) => figureColumn(title, counter => counter[key], quantity);
  addTable(
    "counters",
    [
      titleColumn("Name", data.counters, counter => counter.name),
      figure("Samples", "count"),
      figure("Min", "min"),
      figure("Mean", "mean"),
      figure("Max", "max"),
      figure("Last", "last"),
      trendColumn(data.counters, data.counter_trends),
    ],
    data.counters,
  );
}
