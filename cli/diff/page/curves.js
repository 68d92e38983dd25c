// The course of one change over the run, as a line for each side.

const CURVES = {height: 200, left: 56, right: 8, top: 10, bottom: 24};

function drawCurves(canvas, change) {
  if (!canvas.clientWidth) return;
  const {context, colour} = startDrawing(canvas, canvas.clientWidth, CURVES.height);
  const width = canvas.clientWidth - CURVES.left - CURVES.right,
    floor = CURVES.height - CURVES.bottom;
  // A few spikes must not flatten the lines, so the top is set by the other points.
  const sorted = change.curves_ns.flat().sort((a, b) => a - b);
  const ceiling =
    1.05 * Math.min(sorted.at(-1), 2 * sorted[Math.floor(0.97 * sorted.length)] || Infinity) || 1;
  const x = part => CURVES.left + part * width;
  const y = ns => floor - (floor - CURVES.top) * Math.min(ns / ceiling, 1);

  context.fillStyle = colour("selection");
  if (change.until_percent)
    context.fillRect(
      x(change.from_percent / 100),
      0,
      ((change.until_percent - change.from_percent) / 100) * width,
      floor,
    );
  context.textAlign = "right";
  for (const ns of ticks(0, ceiling, 5)) {
    context.fillStyle = colour("line");
    context.fillRect(CURVES.left, Math.round(y(ns)), width, 1);
    context.fillStyle = colour("muted");
    context.fillText(roundDuration(ns), CURVES.left - 8, y(ns));
  }
  for (const [part, text, align] of [
    [0, "start", "left"],
    [0.5, "middle of the run", "center"],
    [1, "end", "right"],
  ]) {
    context.textAlign = align;
    context.fillText(text, x(part), CURVES.height - 8);
  }

  Object.assign(context, {lineWidth: 2, lineJoin: "round"});
  change.curves_ns.forEach((points, side) => {
    const xOf = index => x((index + 0.5) / points.length);
    context.strokeStyle = context.fillStyle = colour(side ? "gpu" : "muted");
    context.setLineDash(side ? [] : [5, 3]);
    context.beginPath();
    points.forEach((ns, index) => context.lineTo(xOf(index), y(ns)));
    context.stroke();
    points.forEach(
      (ns, index) => ns > ceiling && context.fill(new Path2D(`M${xOf(index)} 0l5 9h-10z`)),
    );
  });

  canvas.onpointerleave = hideTip;
  canvas.onpointermove = event => {
    const part = clamp((event.offsetX - CURVES.left) / width, 0, 0.9999);
    const [before, after] = change.curves_ns.map(points =>
      duration(points[Math.floor(part * points.length)]),
    );
    showTip(event, `${Math.round(100 * part)}% into the run`, [
      ["Before", before],
      ["After", after],
    ]);
  };
}
