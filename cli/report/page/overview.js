// The answer, the main figures, and what is wrong with the trace.

function addFigure(title, value, ...notes) {
  byId("figures").append(element("div", "",
    element("dt", "", title),
    element("dd", "value", value),
    element("dd", "note", ...notes.map(note => element("span", "", note)))));
}

function addSpread(title, spread) {
  if (!spread.total_ns) return;
  if (report.frame_time.count) {
    addFigure(title, duration(spread.median_ns),
      `p99 ${duration(spread.p99_ns)}`, `worst ${duration(spread.max_ns)}`);
  } else {
    addFigure(title, duration(spread.total_ns), "in all");
  }
}

function addProblem(title, text) {
  byId("problems").append(element("li", "", element("b", "", title), visible(text)));
}

function showProblems() {
  for (const hang of report.hangs.slice(0, 10)) addProblem("Hang", `${hang.track}: ${hang.text}`);
  for (const open of report.unfinished.slice(0, 20))
    addProblem("Unfinished", `${open.track}: ${open.scopes.join(" › ")}`);
  if (report.truncated) addProblem("Truncated", "The file was read up to where it is cut.");
  if (report.dropped) addProblem("Dropped", `The totals lack ${whole(report.dropped)} events.`);
  if (report.unmatched) addProblem("Unmatched", `${whole(report.unmatched)} starts or ends had no partner.`);
  if (report.too_deep) addProblem("Too deep", `${whole(report.too_deep)} scopes were left out.`);
  if (report.merged) addProblem("Merged", "Past the limits on names and paths, some were merged.");
}

function showOverview() {
  const file = visible(report.trace.split("/").pop());
  document.title = `${file} – utrace report`;
  byId("source").textContent = `${file} · ${report.format}`;
  byId("verdict").textContent = report.verdict;
  byId("evidence").textContent = `${report.evidence[0].toUpperCase()}${report.evidence.slice(1)}.`;

  const times = report.frame_time;
  if (times.total_ns) {
    addFigure("Frames", whole(report.frames), `in ${duration(report.duration_ns)}`,
      `${(1e9 * times.count / times.total_ns).toFixed(1)} a second`);
  } else {
    addFigure("Duration", duration(report.duration_ns), "with no frame times");
  }
  addSpread("Frame time", times);
  addSpread("GPU busy", report.gpu_busy);
  addSpread("Waiting for the GPU", report.gpu_wait);
  addSpread("Waiting to present", report.present_wait);
  showProblems();

  const exact = [times, ...report.ranges].every(spread => spread.exact);
  byId("footer").textContent = [
    `${whole(report.dropped)} dropped, ${whole(report.unmatched)} unmatched.`,
    times.count ? "Large figures are medians." : "",
    `Percentiles are ${exact ? "exact" : "within 1%"}.`,
    report.clock_estimated ? "The GPU's clock was estimated: its work may be shifted in time." : "",
  ].join(" ");
}
