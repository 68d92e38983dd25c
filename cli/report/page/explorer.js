// A run's frame chart above its timeline, with the picked range and the work that is in sight.

const WORK_IN_SIGHT = 6;

// The chart follows the same process as the verdict does.
const frameTimeOf = run =>
  run.processes.find(process => process.main)?.frame_time ?? run.frame_time;

// One long stall must not flatten all the other frames.
function chartCeiling(run) {
  const {median_ns: median, p99_ns: p99, max_ns: max} = frameTimeOf(run);
  return 1.05 * (Math.min(max, clamp(1.5 * p99, 3 * median, 6 * median)) || max || 1);
}

// The self time of each hotspot within a stretch, longest first.
function workBetween(detail, from, to) {
  const work = new Map();
  for (const track of detail.tracks) {
    const times = new Float64Array(detail.kinds.length),
      counts = new Float64Array(detail.kinds.length),
      kinds = [];
    for (const row of track.rows) {
      for (let [at, end] = rangesBetween(track, row, from, to); at < end; at++) {
        const index = row[at],
          kind = track.kind[index],
          length = track.end[index] - track.start[index];
        const inside = Math.min(track.end[index], to) - Math.max(track.start[index], from);
        times[kind] += length && (track.self[index] * inside) / length;
        if (!counts[kind]++) kinds.push(kind);
      }
    }
    for (const kind of kinds.filter(index => detail.kinds[index].hotspot)) {
      const title = detail.kinds[kind].hotspot,
        key = track.domain + title;
      if (!work.has(key)) work.set(key, {domain: track.domain, title, self_ns: 0, count: 0});
      work.get(key).self_ns += times[kind];
      work.get(key).count += counts[kind];
    }
  }
  return [...work.values()].filter(item => item.self_ns).sort((a, b) => b.self_ns - a.self_ns);
}

// `items` have a domain, a title, and a `part` from 0 to 1; `figures` gives the texts beside one.
function barList(items, figures) {
  return element(
    "ol",
    "bars",
    ...items.map(item => {
      const [main, aside] = figures(item);
      const row = element(
        "li",
        item.domain,
        element("span", "name", badge(item.domain), item.title),
        element("span", "figure", element("b", "", main), element("span", "note", aside)),
      );
      row.style.setProperty("--part", percent(Math.min(item.part, 1)));
      return row;
    }),
  );
}

class Explorer {
  // `run` has the report's members. `onpick` is told of each frame or stretch that the user picks.
  constructor(run, detail, ceiling, onpick) {
    Object.assign(this, {run, detail, frames: detail.frames, onpick});
    this.marked = new Set(); // The titles of hotspots to outline in every frame.
    const live = node => withAttributes(node, {"aria-live": "polite"});
    this.summary = live(element("div", "summary"));
    this.rangePanel = live(element("div", "range"));
    this.workPanel = element("div", "work");
    this.leftOutNote = element("p", "note left-out");
    this.timeline = new Timeline(
      detail,
      range => this.showRange(range),
      () => {
        // The sums wait until the view has stopped moving.
        this.workPanel.setAttribute("aria-busy", true);
        clearTimeout(this.workTimer);
        this.workTimer = setTimeout(() => this.showWork(), 100);
      },
    );
    this.chart =
      frameTimeOf(run).total_ns && this.frames.length
        ? new FrameChart(this.frames, ceiling, (...both) => this.pick(...both))
        : null;
    this.node = element(
      "div",
      "explorer",
      ...(this.chart ? this.chartParts(ceiling) : []),
      element(
        "div",
        "heading",
        this.summary,
        element("div", "controls", ...this.timelineButtons()),
      ),
      this.timeline.node,
      this.leftOutNote,
      element("div", "panels", this.rangePanel, this.workPanel),
    );
    if (this.chart) return;
    this.summary.append(element("b", "", "The whole run"), ` took ${duration(detail.length)}.`);
    this.noteLeftOut(detail.leftOut, "--time A:B");
    this.timeline.show(0, detail.length);
  }

  timelineButtons() {
    const step = distance => () => {
      const index = clamp(
        (distance < 0 ? this.first : this.last) + distance,
        0,
        this.frames.length - 1,
      );
      this.pick(index, index);
    };
    const steps = [button("‹", step(-1), "Previous frame"), button("›", step(1), "Next frame")];
    return [...(this.chart ? steps : []), ...this.timeline.buttons];
  }

  // Several processes may each have a frame with this number. The one nearest in time is taken.
  indexOfFrame(number, time = 0) {
    const {frames} = this,
      distance = index => Math.abs(frames.worst[index] - time);
    let found = -1;
    for (let index = 0; index < frames.length; index++) {
      const holds =
        number >= frames.number[index] && number < frames.number[index] + frames.count[index];
      if (holds && (found < 0 || distance(index) < distance(found))) found = index;
    }
    return found;
  }

  chartParts(ceiling) {
    const {run, frames} = this;
    this.worst = run.worst_frames
      .map(frame => ({...frame, index: this.indexOfFrame(frame.frame, frame.time_ns)}))
      .filter(
        ({index, time_ns: time}) => Math.abs(frames.worst[index] - time) <= 2 * this.detail.unit,
      );
    this.worstButtons = this.worst.map(({frame, index, time_ns: time}) =>
      button(element("span", "", `${frame}`, element("span", "note", duration(time))), () =>
        this.pick(index, index),
      ),
    );
    this.numberInput = withAttributes(element("input", ""), {
      type: "number",
      min: 0,
      autocomplete: "off",
    });
    this.numberInput.onchange = () => {
      const index = this.indexOfFrame(this.numberInput.valueAsNumber);
      this.numberInput.setCustomValidity(index < 0 ? "This page has no such frame." : "");
      if (this.numberInput.reportValidity()) this.pick(index, index);
    };

    const cut = frames.worst.filter(ns => ns > ceiling).length;
    const key = (name, text) => element("span", `key-${name}`, text);
    return [
      element(
        "div",
        "heading",
        element(
          "p",
          "legend",
          key("frame", "Frame time"),
          run.gpu_busy.total_ns > 0 && key("gpu", "GPU busy"),
          frames.length > 250 && key("peak", "Slowest in a column"),
          frames.flags.some(Boolean) && key("startup", "Start-up"),
          cut > 0 && key("cut", `${whole(cut)} beyond the top`),
        ),
        element("div", "controls", ...this.chart.buttons),
      ),
      this.chart.canvas,
      element(
        "p",
        "note chart-note",
        sentences(
          frames.flags[0] & FRAME_UNTIMED &&
            `${frameName(frames, 0)} has no known start. It is drawn from the trace's first range, and is in no figure.`,
          frames.count[0] > 1 &&
            `The run is so long that each bar stands for ${whole(frames.count[0])} frames.`,
        ),
      ),
      element(
        "div",
        "picker",
        element("label", "", "Frame ", this.numberInput),
        withAttributes(
          element(
            "div",
            "controls worst",
            element("span", "note", "Slowest"),
            ...this.worstButtons,
          ),
          {role: "group", "aria-label": "Slowest frames"},
        ),
      ),
    ];
  }

  pick(first, last) {
    this.select(first, last);
    this.onpick(first, last);
  }

  // Shows the frames from index `first` to `last`.
  select(first, last) {
    const {frames} = this,
      part = column => column.subarray(first, last + 1);
    Object.assign(this, {first, last});
    this.chart.select(first, last);
    this.numberInput.value = frames.number[first];
    this.numberInput.setCustomValidity("");
    const isPicked = frame => frame.index === first && first === last;
    this.worst.forEach((frame, rank) =>
      this.worstButtons[rank].setAttribute("aria-pressed", isPicked(frame)),
    );

    const worst = this.worst.find(isPicked);
    const causes = worst?.causes.filter(cause => cause.delay_ns >= worst.delay_ns / 200) ?? [];
    this.summary.replaceChildren(
      element(
        "p",
        "",
        element("b", "", frameName(frames, first, last)),
        this.describe(first, last),
      ),
      element(
        "ul",
        "causes",
        ...causes.map(cause =>
          element(
            "li",
            "",
            element("b", "", `+${duration(cause.delay_ns)}`),
            cause.kind === "work" && badge(cause.domain),
            visible(cause.title),
          ),
        ),
      ),
    );
    const paths = new Set(
      causes.map(cause => [cause.domain, ...cause.path.map(plainLabel)].join("\0")),
    );
    this.timeline.outlined = (kind, track) =>
      this.marked.has(kind.hotspot) ||
      (paths.size > 0 && paths.has([track.domain, ...kind.path].join("\0")));

    const lastNumber = frames.number[last] + frames.count[last] - 1;
    this.noteLeftOut(
      part(frames.leftOut).reduce((sum, count) => sum + count),
      `--frames ${frames.number[first]}:${lastNumber}`,
    );
    this.timeline.show(
      frames.start[first],
      part(frames.end).reduce((a, b) => Math.max(a, b)),
    );
  }

  describe(first, last) {
    const {frames} = this,
      typical = frameTimeOf(this.run).median_ns;
    let count = 0,
      sum = 0,
      worst = 0;
    for (let index = first; index <= last; index++) {
      count += frames.count[index];
      sum += frames.time[index] * frames.count[index];
      worst = Math.max(worst, frames.worst[index]);
    }
    if (count > 1)
      return ` took ${duration(sum / count)} on average, and ${duration(worst)} at worst. A typical frame takes ${duration(typical)}.`;
    if (frames.flags[first]) return ` took ${duration(sum)}, and is part of start-up.`;
    if (Math.abs(sum - typical) < typical / 50)
      return ` took ${duration(sum)}, like a typical one.`;
    return ` took ${duration(sum)}, ${duration(Math.abs(sum - typical))} ${sum > typical ? "more" : "less"} than a typical one.`;
  }

  noteLeftOut(count, option) {
    this.leftOutNote.replaceChildren();
    if (!count) return;
    this.leftOutNote.append(
      `To stay small, the page leaves out ${counted(count, "range")} here, none longer than ${duration(this.detail.longestLeftOut)}. `,
      "A page made with ",
      element("code", "", option),
      " has room for more. ",
    );
    const {frames, first} = this;
    const isWhole = index => index >= 0 && index < frames.length && !frames.leftOut[index];
    for (let distance = 1; this.chart && distance < frames.length; distance++) {
      const index = [first + distance, first - distance].find(isWhole);
      if (index === undefined) continue;
      this.leftOutNote.append(
        button(`Show whole frame ${frames.number[index]}`, () => {
          this.pick(index, index);
          this.timeline.node.focus({preventScroll: true});
        }),
      );
      return;
    }
  }

  showRange(range) {
    if (!range) {
      this.rangePanel.replaceChildren(
        element("h3", "", "Range"),
        element("p", "note", "Pick a range in the timeline to see its arguments."),
      );
      return;
    }
    const {kind, start, end} = range,
      {unit, argumentsLost} = this.detail;
    const time = ns => (ns < unit && unit > 1 ? `under ${roundDuration(unit)}` : duration(ns));
    this.rangePanel.replaceChildren(
      element("h3", "", badge(range.track.domain), range.name),
      factList([
        kind.path.length > 1 && ["Path", kind.path.join(" › ")],
        kind.hotspot && kind.hotspot !== range.name && ["Counts as", kind.hotspot],
        ["Duration", time(end - start)],
        ["Self", time(range.self)],
        range.waited > 0 && [
          "As stamped",
          `${time(end - start + range.waited)}, with earlier work still running`,
        ],
        ["Start", `${(start / 1e9).toFixed(6)}\u00a0s into the run`],
        ["Track", range.track.name],
      ]),
      range.args.length
        ? withAttributes(factList(range.args), {
            "aria-label": "Arguments",
            class: "facts arguments",
          })
        : element(
            "p",
            "note",
            argumentsLost
              ? "It has no arguments, or the page had no room for them."
              : "It has no arguments.",
          ),
    );
  }

  // A view that is a little wider than what was picked still sums up only that.
  showWork() {
    const {view, home} = this.timeline;
    const [from, to] =
      view.from <= home[0] && view.to >= home[1] && view.length < 3 * (home[1] - home[0])
        ? home
        : [view.from, view.to];
    const length = to - from;
    const work = workBetween(this.detail, from, to).slice(0, WORK_IN_SIGHT);
    this.workPanel.removeAttribute("aria-busy");
    this.workPanel.replaceChildren(
      element("h3", "", `Most self time in these ${duration(length)}`),
      barList(
        work.map(item => ({...item, part: item.self_ns / length})),
        item => [duration(item.self_ns), `× ${whole(item.count)}`],
      ),
    );
  }

  // Picks the longest range that passes the test. False where the page holds none.
  showLongest(test) {
    let best = null;
    for (const track of this.detail.tracks) {
      const wanted = this.detail.kinds.map(kind => test(kind, track.domain));
      for (const row of track.rows) {
        row.forEach((index, at) => {
          const length = track.end[index] - track.start[index];
          if (wanted[track.kind[index]] && !(best?.length >= length))
            best = {track, row, at, length, start: track.start[index]};
        });
      }
    }
    if (!best) return false;
    if (this.chart) {
      const index = Math.max(
        firstIndex(0, this.frames.length, at => this.frames.start[at] > best.start) - 1,
        0,
      );
      this.pick(index, index);
    }
    this.timeline.pick(best);
    if (best.length < this.timeline.view.length / 100) this.timeline.zoomToPicked();
    this.timeline.node.focus({preventScroll: true});
    this.summary.scrollIntoView();
    return true;
  }
}

function explorerHelp() {
  return element(
    "details",
    "help",
    element("summary", "", "Mouse, touch and keys"),
    factList([
      ["Pick", "Click or tap a frame or a range. Drag across the chart to pick a stretch."],
      [
        "Zoom",
        "Ctrl and the wheel, a pinch, or + and − (W and S). A double click or Enter fits a range; Esc goes back.",
      ],
      ["Pan", "Drag the timeline, Shift and the wheel, two fingers, or A and D."],
      ["Keys in the chart", "← and →, Page Up and Down, Home and End. Shift widens the stretch."],
      ["Keys in the timeline", "← and → move along a row, ↑ and ↓ between rows."],
    ]),
  );
}
