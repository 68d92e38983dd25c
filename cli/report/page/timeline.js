// What ran on each track, for any stretch of the run. Only what is in sight is drawn, so neither
// the number of ranges nor the number of rows slows it.

const TIMELINE = {ruler: 22, title: 24, row: 22, maxHeight: 520};

class Timeline {
  // `onrange` gets the picked range or null. `onview` is called when the stretch in sight changes.
  constructor(detail, onrange, onview) {
    Object.assign(this, {
      detail,
      onrange,
      home: [0, detail.length],
      picked: null,
      outlined: () => false,
    });
    this.rowsInUse = new Set();
    this.view = new Viewport(0, Math.max(detail.length, 1), 20 * detail.unit, () => {
      this.draw();
      onview();
    });
    this.canvas = element("canvas", "");
    this.content = element("div", "", this.canvas);
    this.node = withAttributes(element("div", "timeline", this.content), {
      tabindex: 0,
      role: "application",
      "aria-label": "Timeline. The arrow keys move between ranges.",
    });
    this.node.onscroll = () => this.draw();
    const controls = viewportControls(this.view, () => this.pickedMiddle());
    this.buttons = [...controls.buttons, button("Fit", () => this.view.show(...this.home))];
    this.addGestures();
    this.addKeys(controls.keys);
    drawToFit(this.node, () => this.draw());
  }

  // Shows a stretch, which the ruler counts from and "Fit" returns to.
  show(from, to) {
    this.home = [from, to];
    this.rowsInUse.clear();
    this.pick(null);
    this.view.show(from, to);
  }

  x(ns) {
    return ((ns - this.view.from) / this.view.length) * this.node.clientWidth;
  }

  timeAt(x) {
    return this.view.from + (x / this.node.clientWidth) * this.view.length;
  }

  // Rows appear as their ranges come into sight, and then stay, so that panning does not shake them.
  layOut() {
    const lines = [];
    let y = TIMELINE.ruler;
    for (const track of this.detail.tracks) {
      const rows = track.rows.filter(row => {
        const [first, end] = rangesBetween(track, row, this.view.from, this.view.to);
        return first < end ? this.rowsInUse.add(row) : this.rowsInUse.has(row);
      });
      for (const row of rows.length ? [null, ...rows] : []) {
        lines.push({track, row, y});
        y += row ? TIMELINE.row : TIMELINE.title;
      }
    }
    this.lines = lines;
    return Math.max(y + 4, 70);
  }

  // The place in a line's row of the range that is nearest to a time.
  nearest({track, row}, ns) {
    const next = Math.min(
      firstIndex(0, row.length, at => track.end[row[at]] > ns),
      row.length - 1,
    );
    return next && ns - track.end[row[next - 1]] < track.start[row[next]] - ns ? next - 1 : next;
  }

  hit({x, y, touch}) {
    const top = y + this.node.scrollTop;
    const line =
      y > TIMELINE.ruler &&
      this.lines.find(it => it.row && top >= it.y && top < it.y + TIMELINE.row);
    if (!line) return null;
    const place = {...line, at: this.nearest(line, this.timeAt(x))},
      {start, end} = this.rangeOf(place);
    const reach = touch ? 12 : 3;
    return x >= this.x(start) - reach && x <= this.x(end) + reach ? place : null;
  }

  rangeOf({track, row, at}) {
    return {...rangeAt(this.detail, track, row[at]), track};
  }

  pickedMiddle() {
    if (!this.picked) return undefined;
    const {start, end} = this.rangeOf(this.picked);
    return (Math.max(start, this.view.from) + Math.min(end, this.view.to)) / 2;
  }

  pick(place) {
    this.picked = place;
    this.onrange(place && this.rangeOf(place));
    if (!place) return this.draw();
    const {start, end} = this.rangeOf(place);
    this.view.reveal(start, end);
    const y = this.lines.find(line => line.row === place.row)?.y ?? 0;
    this.node.scrollTop = clamp(
      this.node.scrollTop,
      y + TIMELINE.row + 4 - this.node.clientHeight,
      y - TIMELINE.ruler - TIMELINE.title,
    );
  }

  zoomToPicked() {
    if (!this.picked) return;
    const {start, end} = this.rangeOf(this.picked),
      margin = (end - start) / 20;
    this.view.show(start - margin, end + margin);
  }

  addGestures() {
    const pan = pixels => this.view.move((-pixels / this.node.clientWidth) * this.view.length);
    addGestures(this.canvas, {
      hover: (point, event) => {
        const place = this.hit(point),
          range = place && this.rangeOf(place);
        this.canvas.style.cursor = place ? "pointer" : "";
        if (range)
          showTip(event, range.name, [
            ["Duration", duration(range.end - range.start)],
            ["Self", duration(range.self)],
          ]);
        else hideTip();
      },
      tap: point => this.pick(this.hit(point)),
      drag: (start, previous, point) => pan(point.x - previous.x),
      dragEnd: () => {},
      pan,
      zoom: (factor, x) => this.view.zoom(factor, this.timeAt(x)),
    });
    this.canvas.ondblclick = () => this.zoomToPicked();
  }

  addKeys(viewKeys) {
    const move = (across, down) => () => {
      const {picked, view} = this;
      const lines = this.lines.filter(({track, row}) => {
        const [first, end] = row ? rangesBetween(track, row, view.from, view.to) : [0, 0];
        return first < end || (row && row === picked?.row);
      });
      if (picked && across)
        return this.pick({...picked, at: clamp(picked.at + across, 0, picked.row.length - 1)});
      const line = picked ? lines[lines.findIndex(({row}) => row === picked.row) + down] : lines[0];
      if (!line) return;
      const [first, end] = rangesBetween(line.track, line.row, view.from, view.to);
      this.pick({
        ...line,
        at: picked ? clamp(this.nearest(line, this.pickedMiddle()), first, end - 1) : first,
      });
    };
    addKeys(this.node, {
      ...viewKeys,
      arrowleft: move(-1, 0),
      arrowright: move(1, 0),
      arrowup: move(0, -1),
      arrowdown: move(0, 1),
      enter: () => this.zoomToPicked(),
      escape: () => this.view.show(...this.home),
    });
  }

  drawLabel(context, range, left, width, middle) {
    const time = duration(range.end - range.start),
      room = width - 10;
    let text = `${range.name}  ${time}`;
    if (context.measureText(text).width > room) text = range.name;
    if (context.measureText(text).width > room) {
      const fits = firstIndex(
        0,
        text.length,
        size => context.measureText(`${text.slice(0, size + 1)}…`).width > room,
      );
      text = fits > 1 ? `${text.slice(0, fits)}…` : "";
    }
    context.fillText(text, left + 5, middle);
  }

  drawRow({context, colour}, {track, row}, top) {
    const width = this.node.clientWidth,
      height = TIMELINE.row - 1;
    const hue = Number(colour(`${track.domain}-hue`)),
      shade = `${colour("box-saturation")} ${colour("box-lightness")}`;
    const [first, end] = rangesBetween(track, row, this.view.from, this.view.to);
    for (let at = first; at < end;) {
      const index = row[at],
        kind = this.detail.kinds[track.kind[index]];
      const left = Math.max(this.x(track.start[index]), 0);
      const size = Math.min(this.x(track.end[index]), width) - left;
      context.fillStyle = `hsl(${hue + kind.tint} ${shade})`;
      context.fillRect(left, top, Math.max(size - (size > 3), 1), height);
      if (size > 8 && this.outlined(kind, track)) {
        context.strokeStyle = colour("bad");
        context.strokeRect(left + 1, top + 1, size - 3, height - 2);
      }
      context.fillStyle = colour("text");
      if (size > 24)
        this.drawLabel(
          context,
          rangeAt(this.detail, track, index),
          left,
          size,
          top + height / 2 + 1,
        );
      // The ranges that end in the same pixel would not be seen.
      const drawnUntil = this.timeAt(Math.floor(left + size) + 1);
      at = size >= 1 ? at + 1 : firstIndex(at + 1, end, next => track.end[row[next]] > drawnUntil);
    }
    if (this.picked?.row !== row) return;
    const range = this.rangeOf(this.picked),
      left = Math.max(this.x(range.start), -4);
    context.strokeStyle = colour("text");
    context.strokeRect(
      left,
      top + 1,
      Math.max(Math.min(this.x(range.end), width + 4) - left - 1, 1),
      height - 2,
    );
  }

  drawTitle({context, colour}, track, top) {
    context.fillStyle = colour(track.domain);
    context.fillText(track.domain.toUpperCase(), 4, top + 14);
    context.fillStyle = colour("text");
    context.fillText(track.tid ? `${track.name} (${track.tid})` : track.name, 38, top + 14);
  }

  // Shades what lies outside the picked stretch, and marks where frames end.
  drawFrames({context, colour}, height) {
    const {frames} = this.detail,
      width = this.node.clientWidth;
    context.fillStyle = colour("wash");
    context.fillRect(0, 0, clamp(this.x(this.home[0]), 0, width), height);
    context.fillRect(clamp(this.x(this.home[1]), 0, width), 0, width, height);
    const [first, end] = [this.view.from, this.view.to].map(ns =>
      firstIndex(0, frames.length, at => frames.start[at] > ns),
    );
    context.fillStyle = colour("frame");
    for (let index = first; index < end && end - first < width / 12; index++)
      context.fillRect(Math.round(this.x(frames.start[index])), 0, 1, height);
  }

  drawRuler({context, colour}) {
    const width = this.node.clientWidth,
      origin = this.home[0];
    context.fillStyle = colour("card");
    context.fillRect(0, 0, width, TIMELINE.ruler);
    const marks = ticks(this.view.from - origin, this.view.to - origin, width / 100);
    const farthest = Math.max(...marks.map(Math.abs)),
      step = marks[1] - marks[0] || 1;
    const unit = clamp(Math.floor(Math.log10(farthest || 1) / 3), 0, 3);
    const digits = Math.max(3 * unit - Math.floor(Math.log10(step)), 0);
    context.fillStyle = colour("muted");
    for (const ns of marks) {
      const x = Math.round(this.x(origin + ns));
      const text = ns
        ? `${(ns / 1000 ** unit).toFixed(digits)} ${["ns", "µs", "ms", "s"][unit]}`
        : "0";
      context.fillRect(x, 4, 1, TIMELINE.ruler - 4);
      if (x + 4 + context.measureText(text).width < width) context.fillText(text, x + 4, 11);
    }
    context.fillStyle = colour("line");
    context.fillRect(0, TIMELINE.ruler - 1, width, 1);
  }

  draw() {
    const fullHeight = this.layOut(),
      height = Math.min(fullHeight, TIMELINE.maxHeight);
    this.content.style.height = `${fullHeight}px`;
    this.node.style.height = `${height}px`;
    if (!this.node.clientWidth) return;
    const drawing = startDrawing(this.canvas, this.node.clientWidth, height);
    drawing.context.lineWidth = 2;
    this.drawFrames(drawing, height);
    for (const line of this.lines) {
      const top = line.y - this.node.scrollTop;
      if (top < 0 || top > height) continue;
      if (line.row) this.drawRow(drawing, line, top);
      else this.drawTitle(drawing, line.track, top);
    }
    drawing.context.fillStyle = drawing.colour("muted");
    if (!this.lines.length) drawing.context.fillText("The page holds no range here.", 4, 46);
    this.drawRuler(drawing);
  }
}
