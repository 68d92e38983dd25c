// The first screen: the terminal's answer, the main figures, and what is wrong with the trace. Its
// sentences come from the code that prints the terminal's.

const HOTSPOTS_SHOWN = 6,
  PROBLEMS_SHOWN = 5;

// Start-up is in no figure, unless nothing follows it.
const steadySelf = hotspot => (data.steady.time_ns ? hotspot.steady_self_ns : hotspot.self_ns);
const steadyCount = hotspot => (data.steady.time_ns ? hotspot.steady_count : hotspot.count);
const shareOf = hotspot => steadySelf(hotspot) / (data.work_ns[hotspot.domain] || 1);

function addNotice(list, title, text) {
  byId(list).append(element("li", "", title && element("b", "", title), visible(text)));
}

function showProblems() {
  const addSome = (title, items, describe) => {
    for (const item of items.slice(0, PROBLEMS_SHOWN)) addNotice("problems", title, describe(item));
    if (items.length > PROBLEMS_SHOWN)
      addNotice("problems", title, `and ${whole(items.length - PROBLEMS_SHOWN)} more`);
  };
  addSome("Hang", data.hangs, hang => `${hang.track}: ${hang.text}`);
  addSome("Unfinished", data.unfinished, open => `${open.track}: ${open.scopes.join(" › ")}`);
  if (data.truncated)
    addNotice("problems", "Truncated", "The file was read up to where it is cut.");
  if (data.missing_processes)
    addNotice(
      "problems",
      "Missing",
      `${whole(data.missing_processes)} of the processes could not be recorded.`,
    );
  if (data.dropped)
    addNotice("problems", "Dropped", `The totals lack ${counted(data.dropped, "event")}.`);
  const names = data.unmatched_ranges
    .slice(0, PROBLEMS_SHOWN)
    .map(({name, count}) => `${name} (${whole(count)})`);
  if (data.unmatched)
    addNotice(
      "problems",
      "Unmatched",
      `${whole(data.unmatched)} began and did not end, or the reverse${names.length ? `: ${names.join(", ")}` : ""}.`,
    );
}

function showScope() {
  if (data.selection)
    addNotice(
      "scope",
      "A part of the trace",
      `This page has only what ${data.selection} picks${
        data.frames ? `: ${whole(data.frames)} of ${counted(data.frames_in_trace, "frame")}` : ""
      }.`,
    );
  if (data.frame_time.count || data.no_timestamps) return;
  addNotice(
    "scope",
    "No frame times",
    sentences(
      data.frames
        ? "The trace has the end of only one frame, and a frame's time runs from one end to the next."
        : "Nothing in the trace ends a frame, as a present or U_TRACE_FRAME() does.",
      "--frame-on NAME lets any range end one.",
    ),
  );
}

function showHotspots() {
  const gpu = data.hotspots.filter(hotspot => hotspot.domain === "gpu");
  const domains = [
    ["GPU", gpu],
    ["CPU", data.bound === "cpu" || !gpu.length ? data.cpu_hotspots : []],
  ]
    .map(([title, list]) => [
      title,
      list.filter(steadySelf).sort((a, b) => steadySelf(b) - steadySelf(a)),
    ])
    .filter(([, list]) => list.length);
  if (data.bound === "cpu" && data.work_ns.cpu > data.work_ns.gpu) domains.reverse();
  byId("hotspots").hidden = !domains.length;
  for (const [title, list] of domains) {
    const shown = list
      .slice(0, HOTSPOTS_SHOWN / domains.length)
      .filter((hotspot, rank) => !rank || shareOf(hotspot) >= 0.001);
    byId("hotspots").append(
      element(
        "div",
        "heading",
        element("h2", "", `Costliest ${title} work`),
        element("p", "note", `Self time${data.frames_for_means ? " in a frame" : ""}, and share`),
      ),
      barList(
        shown.map(hotspot => ({...hotspot, title: visible(hotspot.title), part: shareOf(hotspot)})),
        hotspot => [
          duration(steadySelf(hotspot) / (data.frames_for_means || 1)),
          percent(hotspot.part),
        ],
      ),
    );
  }
}

function showFigures() {
  const add = (title, value, note) =>
    byId("figures").append(
      element(
        "div",
        "",
        element("dt", "", title),
        element("dd", "value", value),
        element("dd", "note", note),
      ),
    );
  const addSpread = (title, spread) => {
    if (!data.frame_time.count && spread.total_ns) add(title, duration(spread.total_ns), "in all");
    else if (spread.median_ns)
      add(
        `${title}, median`,
        duration(spread.median_ns),
        `p99 ${duration(spread.p99_ns)}, worst ${duration(spread.max_ns)}`,
      );
  };
  if (data.no_timestamps) return;
  if (!data.frame_time.count)
    add("Duration", duration(data.duration_ns), "from the first range to the last");
  addSpread("Frame time", frameTimeOf(data));
  // The other figures would mix the frames of several processes.
  if (data.processes.length > 1) return;
  addSpread("GPU busy", data.gpu_busy);
  addSpread("Waiting for the GPU", data.gpu_wait);
  addSpread("Waiting to present", data.present_wait);
}

function showNotes() {
  const {startup, gpu_idle: idle, steady} = data,
    frames = steady.frames || 1;
  if (idle.total_ns > steady.time_ns / 10 && idle.cpu.length)
    addNotice(
      "notes",
      `GPU idle ${duration(idle.total_ns / frames)}${steady.frames ? " a frame" : ""}`,
      `Meanwhile on the CPU: ${idle.cpu
        .filter(part => part.time_ns > idle.total_ns / 10)
        .map(part => `${duration(part.time_ns / frames)} ${part.title}`)
        .join(", ")}.`,
    );
  if (startup.time_ns)
    addNotice(
      "notes",
      `Start-up ${duration(startup.time_ns)}`,
      startup.causes
        .filter(cause => cause.delay_ns >= startup.time_ns / 200)
        .map(cause => `${duration(cause.delay_ns)} ${cause.title}`)
        .join("; "),
    );
  for (const note of data.notes) addNotice("notes", null, note);
}

function showOverview() {
  document.title = `${fileName(data.trace)} – utrace report`;
  byId("source").textContent = `${fileName(data.trace)}: ${visible(data.headline)}`;
  byId("verdict").textContent = data.verdict;
  byId("evidence").textContent = visible(
    `${data.evidence[0].toUpperCase()}${data.evidence.slice(1)}.`,
  );
  showProblems();
  showScope();
  showHotspots();
  showFigures();
  showNotes();
  byId("text").textContent = data.text.split("\n").map(visible).join("\n");
}
