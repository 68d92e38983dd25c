// One run of each side, side by side.

// Keeps two explorers at the same part of their runs, and at the same scale.
function link(explorers) {
  let following = false;
  const follow = action => {
    if (following || !byId("linked").checked) return;
    following = true;
    action();
    following = false;
  };
  explorers.forEach((leader, side) => {
    const other = explorers[1 - side];
    const {view} = leader.timeline,
      onchange = view.onchange;
    view.onchange = () => {
      onchange();
      const shift = other.timeline.home[0] - leader.timeline.home[0];
      follow(() => other.timeline.view.show(view.from + shift, view.to + shift));
    };
    leader.onpick = (first, last) =>
      follow(() => {
        const same = index =>
          Math.floor(((index + 0.5) * other.frames.length) / leader.frames.length);
        if (other.chart) other.select(same(first), same(last));
        const length = Math.max(...explorers.map(({timeline: {home}}) => home[1] - home[0]));
        for (const {timeline} of explorers)
          timeline.view.show(timeline.home[0], timeline.home[0] + length);
      });
  });
}

// The place in the run, from 0 to 1, whose frame is most typical in all the runs. It lies in the
// stretch where the leading change happened. Frames that lack ranges are taken only at need.
function typicalPlace(runs, {from_percent: from = 0, until_percent: until = 100}) {
  const count = Math.ceil((runs[0].length * (until - from)) / 100),
    first = Math.floor((runs[0].length * from) / 100);
  const places = Array.from(
    {length: count},
    (_, offset) => (first + offset + 0.5) / runs[0].length,
  ).filter(place => place < 1);
  const oddness = places.map(() => 0);
  for (const frames of runs) {
    const indices = places.map(place => Math.floor(place * frames.length));
    const median = Float64Array.from(indices, index => frames.time[index]).sort()[
      indices.length >> 1
    ];
    indices.forEach((index, at) => {
      oddness[at] +=
        Math.abs(frames.time[index] / median - 1) +
        (frames.leftOut[index] || frames.flags[index] ? 100 : 0);
    });
  }
  return places[oddness.reduce((best, value, at) => (value < oddness[best] ? at : best), 0)];
}

async function showRuns() {
  const runs = data.shown_runs;
  const details = await Promise.all(runs.map(run => run.detail && unpackDetail(run.detail)));
  const ceiling = Math.max(...runs.filter(run => run.detail).map(chartCeiling));
  const explorers = runs.map(
    (run, side) => run.detail && new Explorer(run, details[side], ceiling, () => {}),
  );
  byId("pair").append(
    ...runs.map((run, side) => {
      const count = (side ? data.after : data.before).runs;
      const title = element(
        "h3",
        "",
        element("b", "", side ? "After" : "Before"),
        " ",
        visible(run.name ?? ""),
        count > 1 && element("span", "note", ` (the most typical of ${count})`),
      );
      return element(
        "div",
        "",
        title,
        explorers[side]?.node ??
          element("p", "note", "These runs came from pipes, which cannot be read twice."),
      );
    }),
  );
  byId("runs").append(explorerHelp());
  if (explorers.every(Boolean)) link(explorers);
  const slower = data.hotspots.filter(change => change.status === "slower" && !change.waits);
  const marked = new Set(
    slower.filter(change => change.change_ns >= slower[0].change_ns / 10).map(nameOf),
  );
  for (const explorer of explorers.filter(Boolean)) explorer.marked = marked;
  const charted = explorers.filter(explorer => explorer?.chart);
  const place =
    charted.length &&
    typicalPlace(
      charted.map(({frames}) => frames),
      plotted ?? {},
    );
  for (const explorer of charted) {
    const index = Math.floor(place * explorer.frames.length);
    explorer.pick(index, index);
  }
  document.body.dataset.ready = "";
}
