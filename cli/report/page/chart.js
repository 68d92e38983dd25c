// The time of each frame, from which a frame or a stretch is picked. Where there are more frames
// than pixels, a column shows their mean and their slowest.

const CHART = {height: 200, left: 56, right: 6, top: 14, bottom: 24};

class FrameChart {
  // Bars end at `ceiling`. `onpick` gets the indices of the first and last frame picked.
  constructor(frames, ceiling, onpick) {
    Object.assign(this, {frames, ceiling, onpick, first: 0, last: 0, cursor: 0});
    this.view = new Viewport(0, frames.length, 8, () => this.draw());
    this.canvas = withAttributes(element("canvas", "chart"), {
      tabindex: 0,
      role: "slider",
      "aria-label": "Frame",
      "aria-valuemin": 0,
      "aria-valuemax": frames.length - 1,
    });
    const controls = viewportControls(this.view, () => (this.first + this.last + 1) / 2);
    this.buttons = [
      ...controls.buttons,
      button("Whole run", () => this.view.show(0, frames.length)),
    ];
    this.addGestures();
    this.addKeys(controls.keys);
    drawToFit(this.canvas, () => this.draw());
  }

  get innerWidth() {
    return Math.max(this.canvas.clientWidth - CHART.left - CHART.right, 10);
  }

  x(index) {
    return CHART.left + ((index - this.view.from) / this.view.length) * this.innerWidth;
  }

  positionAt(x) {
    return this.view.from + clamp((x - CHART.left) / this.innerWidth, 0, 1) * this.view.length;
  }

  indexAt(x) {
    return Math.min(Math.floor(this.positionAt(x)), this.frames.length - 1);
  }

  // Among frames too thin to aim at, it is the slowest that is meant.
  frameNear({x, touch}) {
    let best = this.indexAt(x);
    if (this.innerWidth / this.view.length >= 4) return best;
    const reach = touch ? 10 : 3;
    for (let index = this.indexAt(x - reach); index <= this.indexAt(x + reach); index++)
      if (this.frames.worst[index] > this.frames.worst[best]) best = index;
    return best;
  }

  addGestures() {
    const {frames, view} = this;
    addGestures(this.canvas, {
      hover: (point, event) => {
        const index = this.frameNear(point);
        showTip(event, frameName(frames, index), [
          [
            frames.flags[index] & FRAME_UNTIMED ? "From the trace's start" : "Time",
            duration(frames.time[index]),
          ],
          frames.count[index] > 1 && ["Slowest", duration(frames.worst[index])],
          frames.gpu[index] > 0 && ["GPU busy", duration(frames.gpu[index])],
        ]);
      },
      tap: point => this.onpick(this.frameNear(point), this.frameNear(point)),
      drag: (start, previous, point) => {
        [this.first, this.last] = [this.indexAt(start.x), this.indexAt(point.x)].sort(
          (a, b) => a - b,
        );
        this.draw();
      },
      dragEnd: () => {
        const margin = (this.last - this.first + 1) / 4;
        if (this.innerWidth / view.length < 4)
          view.show(this.first - margin, this.last + 1 + margin);
        this.onpick(this.first, this.last);
      },
      pan: pixels => view.move((-pixels / this.innerWidth) * view.length),
      zoom: (factor, x) => view.zoom(factor, this.positionAt(x)),
    });
  }

  addKeys(viewKeys) {
    const go = place => event => {
      const anchor = this.cursor === this.first ? this.last : this.first;
      const cursor = clamp(place(), 0, this.frames.length - 1);
      const other = event.shiftKey ? anchor : cursor;
      this.onpick(Math.min(cursor, other), Math.max(cursor, other));
      this.cursor = cursor;
      this.view.reveal(cursor, cursor + 1);
    };
    const page = () => Math.ceil(this.view.length / 10);
    addKeys(this.canvas, {
      ...viewKeys,
      arrowleft: go(() => this.cursor - 1),
      arrowright: go(() => this.cursor + 1),
      pageup: go(() => this.cursor - page()),
      pagedown: go(() => this.cursor + page()),
      home: go(() => 0),
      end: go(() => Infinity),
      escape: () => this.view.show(0, this.frames.length),
    });
  }

  select(first, last) {
    Object.assign(this, {first, last, cursor: last});
    withAttributes(this.canvas, {
      "aria-valuenow": first,
      "aria-valuetext": frameName(this.frames, first, last),
    });
    this.view.reveal(first, last + 1);
  }

  columns() {
    const {frames, view} = this,
      columns = [];
    const together = Math.ceil(view.length / this.innerWidth);
    for (
      let first = Math.floor(view.from / together) * together;
      first < view.to;
      first += together
    ) {
      const column = {
        first,
        end: Math.min(first + together, frames.length),
        count: 0,
        mean: 0,
        gpu: 0,
        worst: 0,
        startup: 0,
      };
      for (let index = first; index < column.end; index++) {
        if (frames.flags[index]) {
          column.startup = Math.max(column.startup, frames.worst[index]);
          continue;
        }
        column.count++;
        column.mean += (frames.time[index] - column.mean) / column.count;
        column.gpu += (frames.gpu[index] - column.gpu) / column.count;
        column.worst = Math.max(column.worst, frames.worst[index]);
      }
      columns.push(column);
    }
    return columns;
  }

  drawAxes({context, colour}, y) {
    const {frames, view} = this,
      right = CHART.left + this.innerWidth;
    context.textAlign = "right";
    for (const ns of ticks(0, this.ceiling, 5)) {
      context.fillStyle = colour("line");
      context.fillRect(CHART.left, Math.round(y(ns)), this.innerWidth, 1);
      context.fillStyle = colour("muted");
      context.fillText(roundDuration(ns), CHART.left - 8, y(ns));
    }
    context.textAlign = "center";
    const base = frames.number[0];
    for (const tick of ticks(view.from + base - 0.5, view.to + base - 0.5, this.innerWidth / 80)) {
      const index = tick - base,
        text = `${frames.number[index]}`;
      if (index < frames.length && this.x(index + 0.5) + 4 * text.length < right + CHART.right)
        context.fillText(text, this.x(index + 0.5), CHART.height - 8);
    }
  }

  draw() {
    if (!this.canvas.clientWidth) return;
    const drawing = startDrawing(this.canvas, this.canvas.clientWidth, CHART.height);
    const {context, colour} = drawing,
      floor = CHART.height - CHART.bottom;
    const y = ns => floor - (floor - CHART.top) * Math.min(ns / this.ceiling, 1);
    this.drawAxes(drawing, y);
    context.beginPath();
    context.rect(CHART.left - 4, 0, this.innerWidth + 8, floor + 8);
    context.clip();

    const from = this.x(this.first),
      width = Math.max(this.x(this.last + 1) - from, 1);
    context.fillStyle = colour("selection");
    context.fillRect(from - 1, 0, width + 2, floor);

    const columns = this.columns();
    const snap = x => Math.round(x * devicePixelRatio) / devicePixelRatio;
    for (const [field, name] of [
      ["startup", "startup"],
      ["worst", "peak"],
      ["mean", "frame"],
      ["gpu", "gpu"],
    ]) {
      context.fillStyle = colour(name);
      for (const column of columns) {
        const left = snap(this.x(column.first)),
          room = snap(this.x(column.end)) - left;
        const gap = room >= 4 ? Math.max(1, room / 8) : 0;
        // A hitch among thousands of frames must still catch the eye.
        const least =
          field === "startup" || (field === "worst" && column.worst > 1.5 * column.mean) ? 2 : 1;
        context.fillRect(
          left + gap / 2,
          y(column[field]),
          Math.max(room - gap, least),
          floor - y(column[field]),
        );
      }
    }
    context.fillStyle = colour("bad");
    for (const column of columns.filter(
      ({worst, startup}) => Math.max(worst, startup) > this.ceiling,
    ))
      context.fill(new Path2D(`M${this.x((column.first + column.end) / 2)} 2l5 9h-10z`));
    context.fillStyle = colour("text");
    context.fillRect(from - 2, floor + 2, width + 4, 4);
  }
}
