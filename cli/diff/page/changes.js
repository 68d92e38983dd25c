// The answer and its rows. The sentences and cells come from the code that prints the terminal's.

const CHANGES_SHOWN = 6;
const figures = [
  "frame_time",
  "frame_time_p99",
  "gpu_busy",
  "gpu_total",
  "submission_p99",
  "cpu_total",
]
  .map(key => data[key])
  .filter(Boolean);
const nameOf = change => visible(change.text.name);
const hasMoved = change => change.status === "slower" || change.status === "faster";
const hasCurves = change => change.curves_ns[0].length > 1;
const timesOf = change => [
  change.status === "new" ? "–" : duration(change.before_ns),
  change.status === "gone" ? "–" : duration(change.after_ns),
];
const changeOf = change =>
  element(
    "b",
    change.status,
    change.text.change ? change.text.change + change.text.mark : change.text.outcome,
  );
const footnotesOf = changes =>
  new Set(changes.map(({text}) => `${text.mark} ${text.footnote}`.trim()));
let plotted = null;

function plot(change) {
  plotted = change;
  byId("course-title").textContent = `${nameOf(change)}, over the run`;
  byId("curves").setAttribute(
    "aria-label",
    `${nameOf(change)}: ${change.when ?? change.text.outcome}`,
  );
  const ofRuns =
    change.basis === "fastest"
      ? ", among the fastest of each side's runs"
      : ", as the median of each side's runs";
  byId("course-note").textContent = sentences(
    hasCurves(change)
      ? `Time per ${data.per}${data.before.runs + data.after.runs > 2 ? ofRuns : ""}.`
      : "It ran too seldom to be drawn.",
    change.when && `It is ${change.status} ${change.when}.`,
  );
  byId("curves").hidden = !hasCurves(change);
  drawCurves(byId("curves"), change);
}

function plotAndReveal(change) {
  plot(change);
  byId("course").scrollIntoView({block: "nearest"});
}

function showAnswer() {
  document.title = `${visible(data.headline)} – utrace`;
  byId("headline").textContent = visible(data.headline);
  if (data.limit_percent !== null)
    byId("gate").append(
      element(
        "b",
        data.failed ? "slower" : "faster",
        `The gate ${data.failed ? "fails" : "passes"}`,
      ),
      `, with a limit of ${data.limit_percent}%.`,
    );
  const selection = data.shown_runs.find(run => run.selection)?.selection;
  byId("sides").append(
    factList([
      ["Before", visible(data.before.summary)],
      ["After", visible(data.after.summary)],
      selection && ["Part", `Only what ${selection} picks is compared.`],
    ]),
  );
  for (const key of ["problems", "warnings"])
    byId(key).append(...data[key].map(text => element("li", "", visible(text))));

  byId("figures").append(
    ...figures.map(figure =>
      element(
        "div",
        "",
        element("dt", "", figure.text.name),
        element("dd", "value", changeOf(figure)),
        element(
          "dd",
          "note",
          element("span", "", timesOf(figure).join(" → ")),
          element(
            "span",
            "",
            figure.text.interval &&
              `${figure.text.interval}${figure.status === "noise" ? ", within noise" : ""}`,
          ),
        ),
      ),
    ),
  );
}

function showChanges() {
  const size = change => Math.abs(change.change_ns);
  const moved = data.hotspots.filter(
    change =>
      !["noise", "too_rare"].includes(change.status) && change.share_percent && !change.waits,
  );
  // What fails the gate comes first, and then what moved most.
  const rows = moved.length
    ? moved.sort((a, b) => b.fails - a.fails || size(b) - size(a))
    : data.hotspots;
  const shown = rows.slice(0, CHANGES_SHOWN),
    longest = Math.max(...shown.flatMap(row => [row.before_ns, row.after_ns]), 1);
  byId("changes").append(
    element("h2", "", moved.length ? "What changed" : "No hotspot changed beyond noise"),
    element(
      "ol",
      "changes",
      ...shown.map(change => {
        const name = element("button", "name", badge(change.domain), nameOf(change));
        name.onclick = () => plotAndReveal(change);
        const row = element(
          "li",
          change.status,
          name,
          element(
            "span",
            "figure",
            element("span", "note", timesOf(change).join(" → ")),
            changeOf(change),
          ),
          element(
            "span",
            "note remarks",
            [
              change.text.calls.includes("->") && `calls: ${change.text.calls.replace("->", "→")}`,
              visible(change.text.remarks),
            ]
              .filter(Boolean)
              .join("; "),
          ),
        );
        row.style.setProperty("--before", percent(change.before_ns / longest));
        row.style.setProperty("--after", percent(change.after_ns / longest));
        return row;
      }),
    ),
    element(
      "p",
      "note",
      sentences(
        `Self time in a ${data.per === "frame" ? "frame" : "run"}: before above, after below.`,
        rows.length > shown.length && `The table has ${whole(rows.length - shown.length)} more.`,
        ...footnotesOf([...shown, ...figures]),
      ),
    ),
  );

  const lead = [...moved, ...figures.filter(hasMoved), ...figures, ...data.hotspots].find(
    hasCurves,
  );
  byId("course").hidden = !lead || !data.comparable;
  if (lead) plot(lead);
  drawToFit(byId("course"), () => plotted && drawCurves(byId("curves"), plotted));
}

function showComparisonTables() {
  const time = (title, field, side) => ({
    title,
    value: change => change[field],
    show: (ns, change) => timesOf(change)[side],
  });
  const columns = [
    nameColumn(nameOf, plotAndReveal),
    time("Before", "before_ns", 0),
    time("After", "after_ns", 1),
    {
      title: "Difference",
      value: change => change.change_ns,
      show: ns => `${ns > 0 ? "+" : ""}${duration(ns)}`,
    },
    {
      title: "Change",
      value: change => change.change_percent ?? Infinity,
      show: (part, change) => changeOf(change),
    },
    {
      title: `${data.confidence_percent}% confidence`,
      value: change => change.low_percent ?? -100,
      show: (low, change) => change.text.interval,
    },
    {
      title: "Calls",
      value: change => change.after_count,
      show: (count, change) => change.text.calls.replace("->", "→"),
    },
    {
      title: "Result",
      value: change => change.fails,
      show: (fails, change) => change.text.outcome + (fails ? ", over the limit" : ""),
    },
  ];
  showTables({
    Hotspots: new Table(columns, data.hotspots, -1),
    Ranges: new Table(columns, data.ranges, -1),
  });
  byId("table-note").textContent = sentences(
    `Hotspots are compared by self time, and ranges by their total time per ${data.per}.`,
    data.hotspots.length < data.hotspot_count &&
      `The page holds ${whole(data.hotspots.length)} of ${counted(data.hotspot_count, "hotspot")}.`,
    data.ranges.length < data.range_count &&
      `The page holds ${whole(data.ranges.length)} of ${counted(data.range_count, "range")}.`,
  );
  byId("footer").textContent = sentences(...footnotesOf([...data.hotspots, ...data.ranges]));
}
