// Gives a chart the same gestures by mouse, pen and touch. Positions are pixels from the node's
// corner. `handlers` has hover(point, event), tap(point), drag(start, previous, point), dragEnd(),
// pan(pixels) and zoom(factor, x), where a factor above 1 zooms in.

const DRAG_THRESHOLD = 5;

function addGestures(node, handlers) {
  const pointers = new Map();
  let start = null,
    moved = false;

  const pointOf = event => {
    const box = node.getBoundingClientRect();
    return {
      x: event.clientX - box.left,
      y: event.clientY - box.top,
      touch: event.pointerType === "touch",
    };
  };
  const pinch = (previous, point, other) => {
    const spread = finger => Math.max(Math.abs(finger.x - other.x), 20);
    handlers.pan((point.x - previous.x) / 2);
    handlers.zoom(spread(point) / spread(previous), (point.x + other.x) / 2);
  };

  node.onpointerdown = event => {
    if (event.button) return;
    node.setPointerCapture(event.pointerId);
    pointers.set(event.pointerId, pointOf(event));
    moved = pointers.size > 1;
    start = moved ? null : pointOf(event);
    hideTip();
  };
  node.onpointermove = event => {
    const point = pointOf(event),
      previous = pointers.get(event.pointerId);
    if (!previous) return handlers.hover(point, event);
    if (!moved && Math.abs(point.x - start.x) < DRAG_THRESHOLD) return;
    moved = true;
    pointers.set(event.pointerId, point);
    if (pointers.size === 2)
      pinch(
        previous,
        point,
        [...pointers.values()].find(other => other !== point),
      );
    else if (start) handlers.drag(start, previous, point);
  };
  node.onpointerup = event => {
    if (!pointers.delete(event.pointerId) || !start) return;
    if (moved) handlers.dragEnd();
    else handlers.tap(start);
  };
  node.onpointercancel = event => pointers.delete(event.pointerId);
  node.onpointerleave = hideTip;

  // The plain wheel is left to scroll the page. A touchpad's pinch arrives with Ctrl held.
  node.addEventListener(
    "wheel",
    event => {
      const unit = event.deltaMode ? 20 : 1;
      const sideways = event.shiftKey ? event.deltaX || event.deltaY : event.deltaX;
      if (event.ctrlKey || event.metaKey)
        handlers.zoom(Math.exp(-clamp(event.deltaY * unit, -40, 40) / 100), pointOf(event).x);
      else if (event.shiftKey || Math.abs(sideways) > Math.abs(event.deltaY))
        handlers.pan(-sideways * unit);
      else return;
      event.preventDefault();
      hideTip();
    },
    {passive: false},
  );
}

// `actions` maps a key's name, in lower case, to a function of the event.
function addKeys(node, actions) {
  node.addEventListener("keydown", event => {
    const action = actions[event.key.toLowerCase()];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action(event);
  });
}

// The part of an axis that a chart shows. It stays within `min` and `max`.
class Viewport {
  constructor(min, max, shortest, onchange) {
    Object.assign(this, {
      min,
      max,
      shortest: Math.min(shortest, max - min),
      onchange,
      from: min,
      to: max,
    });
  }

  get length() {
    return this.to - this.from;
  }

  show(from, to) {
    const length = clamp(to - from, this.shortest, this.max - this.min);
    this.from = clamp((from + to - length) / 2, this.min, this.max - length);
    this.to = this.from + length;
    this.onchange();
  }

  // The value `anchor` keeps its place on the screen.
  zoom(factor, anchor = this.from + this.length / 2) {
    const length = clamp(this.length / factor, this.shortest, this.max - this.min);
    const from = anchor - ((anchor - this.from) * length) / this.length;
    this.show(from, from + length);
  }

  move(distance) {
    this.show(this.from + distance, this.to + distance);
  }

  // Moves as little as it takes to bring some of the span from `from` to `to` well into view.
  reveal(from, to) {
    const margin = this.length / 10;
    if (to <= this.from) this.move(Math.max(from, to - margin) - margin - this.from);
    else if (from >= this.to) this.move(Math.min(to, from + margin) + margin - this.to);
    else this.onchange();
  }
}

// The keys and buttons that zoom and pan any viewport. `anchor` gives the value to zoom around.
function viewportControls(view, anchor) {
  const inView = () => (anchor() >= view.from && anchor() <= view.to ? anchor() : undefined);
  const zoomIn = () => view.zoom(2, inView()),
    zoomOut = () => view.zoom(1 / 2, inView());
  const earlier = () => view.move(-view.length / 4),
    later = () => view.move(view.length / 4);
  return {
    keys: {"+": zoomIn, "=": zoomIn, w: zoomIn, "-": zoomOut, s: zoomOut, a: earlier, d: later},
    buttons: [button("+", zoomIn, "Zoom in"), button("−", zoomOut, "Zoom out")],
  };
}
