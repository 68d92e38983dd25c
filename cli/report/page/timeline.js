// What ran on each track during one of the worst frames.

const MAX_TRACKS = 24;
const MAX_TRACK_ROWS = 24;
let pickedRank = 0;

// Each span gets the first row at or below its depth that is free, so overlapping ones all show.
function stack(spans) {
  const top = Math.min(...spans.map(span => span.depth));
  const ends = [];
  for (const span of spans.sort((a, b) => a.start - b.start || a.depth - b.depth)) {
    span.row = span.depth - top;
    while (ends[span.row] > span.start) span.row++;
    ends[span.row] = span.end;
  }
  return Math.min(ends.length, MAX_TRACK_ROWS);
}

function tracksOf(timeline) {
  const tracks = new Map();
  for (const [lane, label, depth, start, end, total, isCause] of timeline.spans) {
    if (!tracks.has(lane)) tracks.set(lane, {...report.lanes[lane], spans: [], busy: 0});
    tracks.get(lane).spans.push({label: plainLabel(report.labels[label]), depth, start, end, total, isCause});
    tracks.get(lane).busy += end - start;
  }
  return [...tracks.values()].sort((a, b) => b.domain.localeCompare(a.domain) || b.busy - a.busy);
}

function drawTrack(track, length, pixels) {
  const rowCount = stack(track.spans);
  const boxes = track.spans.filter(span => span.row < rowCount).map(span => {
    const made = box("div", {
      label: span.label, detail: duration(span.total), row: span.row, pixels,
      left: span.start / length, width: (span.end - span.start) / length,
      facts: () => ({
        Duration: duration(span.total),
        ...(span.end - span.start < span.total && {"In this frame": duration(span.end - span.start)}),
        Start: span.start ? duration(span.start) : "with or before the frame",
      }),
    });
    made.classList.toggle("cause", span.isCause && (span.end - span.start) / length * pixels > 8);
    return made;
  });
  return [element("h3", "", badge(track.domain), visible(track.name)), rowsOf(track.domain, boxes, rowCount)];
}

function drawRuler(length, pixels) {
  const marks = ticks(length, pixels / 80).filter(ns => (1 - ns / length) * pixels > 48).map(ns => {
    const mark = element("span", "", roundDuration(ns));
    mark.style.left = `${100 * ns / length}%`;
    return mark;
  });
  return element("div", "ruler", ...marks);
}

function drawTimeline() {
  const timeline = report.timelines[pickedRank];
  const pixels = byId("timeline").clientWidth;
  const tracks = tracksOf(timeline);
  byId("timeline").replaceChildren(drawRuler(timeline.length_ns, pixels),
    ...tracks.slice(0, MAX_TRACKS).flatMap(track => drawTrack(track, timeline.length_ns, pixels)));
  byId("timeline-note").textContent = [
    !tracks.length && "Nothing that was traced ran during this frame.",
    timeline.hidden && `The ${whole(timeline.hidden)} shortest ranges are not drawn.`,
    tracks.length > MAX_TRACKS && `${tracks.length - MAX_TRACKS} more tracks are not drawn.`,
  ].filter(Boolean).join(" ");
}

function describeFrame(frame) {
  const typical = report.frame_time.median_ns;
  const slower = frame.time_ns > typical;
  byId("frame-summary").replaceChildren(
    element("b", "", `Frame ${frame.frame}`), ` took ${duration(frame.time_ns)}, `,
    slower ? `${duration(frame.time_ns - typical)} more than a typical one.` : "no more than a typical one.",
    slower && !frame.causes.length ? " No traced range stands out." : "");
  byId("causes").replaceChildren(...frame.causes.map(cause => element("li", "",
    element("b", "", `+${duration(cause.time_ns - cause.typical_ns)}`), badge(cause.domain),
    cause.path.slice(-4).map(plainLabel).join(" › "),
    element("span", "note", cause.typical_ns ? `typically ${duration(cause.typical_ns)}` : "typically absent"))));
}

function pickFrame(rank) {
  pickedRank = rank;
  [...byId("picker").children].forEach((button, index) => button.setAttribute("aria-pressed", index === rank));
  for (const marker of byId("chart").querySelectorAll("circle"))
    marker.classList.toggle("picked", Number(marker.dataset.rank) === rank);
  describeFrame(report.worst_frames[rank]);
  drawTimeline();
}

function showWorstFrames() {
  byId("worst").hidden = !report.worst_frames.length;
  if (!report.worst_frames.length) return;
  byId("picker").append(...report.worst_frames.map((frame, rank) => {
    const button = element("button", "", `#${frame.frame}`, element("span", "", duration(frame.time_ns)));
    button.onclick = () => pickFrame(rank);
    return button;
  }));
  drawToFit(() => pickFrame(pickedRank));
}
