// The page of a report.

// It is set once the frames and ranges are unpacked.
var explorer = null;

function showFlames() {
  const domains = ["gpu", "cpu"].filter(domain => data.total_ns[domain]);
  const paths = data.tree.filter(path => path.counted !== false).length;
  byId("flames").hidden = !domains.length;
  byId("flames").append(
    ...domains.map(domain => new Flame(data, domain).node),
    element(
      "p",
      "note",
      paths < data.path_count &&
        `The page holds the ${whole(paths)} longest of ${counted(data.path_count, "path")}. The others leave gaps.`,
    ),
  );
}

function showReportTables() {
  const limits = sentences(
    "Pick a name to see its longest range in the timeline. Hotspots leave out start-up, and ranges include it.",
    "A share is of all the GPU's work, or of all the CPU's.",
    data.ranges.length < data.range_count &&
      `The page holds the ${whole(data.ranges.length)} longest of ${counted(data.range_count, "range")}.`,
    data.hotspots.length < data.hotspot_count &&
      `It holds ${whole(data.hotspots.length)} of ${counted(data.hotspot_count, "hotspot")}.`,
  );
  const finder = field => (item, name) => {
    const found = explorer?.showLongest(
      (kind, domain) => domain === item.domain && kind[field] === name,
    );
    byId("table-note").textContent = found ? limits : `The timeline holds no range of ${name}.`;
  };
  const time = (title, value) => ({title, value, show: duration});
  const field = (title, key) => time(title, range => range[key]);
  const hotspots = [
    ...data.hotspots.filter(hotspot => hotspot.domain === "gpu"),
    ...data.cpu_hotspots,
  ].filter(steadySelf);
  byId("table-note").textContent = limits;
  showTables({
    Hotspots: new Table(
      [
        nameColumn(hotspot => visible(hotspot.title), finder("hotspot")),
        time("Self", steadySelf),
        {title: "Share", value: shareOf, show: percent},
        ...(data.frames_for_means
          ? [time("Per frame", hotspot => steadySelf(hotspot) / data.frames_for_means)]
          : []),
        time("Per call", hotspot => steadySelf(hotspot) / (steadyCount(hotspot) || 1)),
        {title: "Calls", value: steadyCount, show: whole},
      ],
      hotspots,
      1,
    ),
    Ranges: new Table(
      [
        nameColumn(labelOf, finder("label")),
        field("Total", "total_ns"),
        field("Self", "self_ns"),
        {title: "Count", value: range => range.count, show: whole},
        field("Min", "min_ns"),
        field("Median", "median_ns"),
        field("p99", "p99_ns"),
        field("Max", "max_ns"),
      ],
      data.ranges,
      1,
    ),
  });
}

// The frames in the address, or else the slowest one.
function pickFromAddress() {
  const [first, last] = (address.get("frames") ?? "x")
    .split("-")
    .map(number => explorer.indexOfFrame(Number(number)));
  const slowest = explorer.worst[0]?.index ?? 0;
  if (first >= 0) explorer.select(first, Math.max(first, last ?? 0));
  else explorer.select(slowest, slowest);
}

async function showRun() {
  const detail = await unpackDetail(data.detail),
    {frames} = detail;
  explorer = new Explorer(data, detail, chartCeiling(data), (first, last) =>
    address.set("frames", [...new Set([frames.number[first], frames.number[last]])].join("-")),
  );
  byId("run").hidden = !detail.length;
  byId("run-title").textContent = explorer.chart ? "Frames" : "Timeline";
  byId("run").append(explorer.node, explorerHelp());
  if (explorer.chart) {
    pickFromAddress();
    addEventListener("hashchange", pickFromAddress);
  }
  byId("footer").textContent = sentences(
    `Read as ${data.format}: ${whole(data.dropped)} dropped, ${whole(data.unmatched)} unmatched.`,
    `Percentiles are ${[data.frame_time, ...data.ranges].every(spread => spread.exact) ? "exact" : "within 1%"}.`,
    detail.leftOut &&
      `The timeline leaves out ${counted(detail.leftOut, "range")}, which the figures include.`,
    detail.unit > 1 && `The chart and the timeline round times to ${roundDuration(detail.unit)}.`,
  );
  document.body.dataset.ready = "";
}

showOverview();
showFlames();
showReportTables();
showStatistics();
showTransfers();
showMemory();
showCounters();
showRun();
