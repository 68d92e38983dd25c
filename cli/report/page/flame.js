// The tree of each domain as a flame graph, growing downwards.

const FLAME = {row: 23, narrowest: 6};

// A path that never finished weighs what its children do.
function treeOf(report, domain) {
  const root = {children: [], count: 0, depth: -1};
  const ancestors = [root];
  for (const row of report.tree.filter(path => path.domain === domain && path.counted !== false)) {
    const node = {...row, label: labelOf(row), parent: ancestors[row.depth], children: []};
    node.parent.children.push(node);
    ancestors[row.depth + 1] = node;
  }
  const weigh = node => {
    node.below = node.children.reduce((sum, child) => sum + weigh(child), 0);
    return (node.weight = node.count ? node.total_ns : node.below);
  };
  weigh(root);
  root.weight = report.total_ns[domain];
  return root;
}

// Stands for the children of `parent` from `first` on, which are too narrow to draw. Zooming in on
// it spreads them out.
function groupOf(parent, first) {
  const children = parent.children.slice(first);
  const weight = children.reduce((sum, child) => sum + child.weight, 0);
  const depth = children[0].depth;
  return {
    label: `${whole(children.length)} smaller`,
    isGroup: true,
    parent,
    children,
    weight,
    below: weight,
    depth,
  };
}

class Flame {
  constructor(report, domain) {
    Object.assign(this, {
      report,
      domain,
      root: treeOf(report, domain),
      rows: element("div", `rows ${domain}`),
    });
    this.zoomed = this.root;
    this.back = button("Show all", () => this.zoom(this.root, this.root.children[0]));
    this.status = withAttributes(element("p", "note"), {"aria-live": "polite"});
    this.node = element(
      "div",
      "flame",
      element(
        "div",
        "heading",
        element("h3", "", badge(domain), `${duration(this.root.weight)} in all`),
        this.back,
      ),
      this.rows,
      this.status,
    );
    this.addKeys();
    drawToFit(this.rows, () =>
      this.draw(this.boxes?.find(({box}) => box === document.activeElement)?.node),
    );
  }

  facts(node) {
    if (!node.count)
      return [[node.isGroup ? "Together" : "Never finished; inside it", duration(node.weight)]];
    return [
      ["Total", duration(node.total_ns)],
      ["Self", duration(node.self_ns)],
      ["Share", percent(node.total_ns / (this.root.weight || 1))],
      ["Count", whole(node.count)],
    ];
  }

  zoom(node, focused) {
    this.zoomed = node;
    hideTip();
    this.draw(focused);
  }

  addKeys() {
    const current = () => this.boxes.find(({box}) => box === document.activeElement);
    const inRow = row =>
      this.boxes.filter(item => item.row === row).sort((a, b) => a.left - b.left);
    const move = choose => () => choose(current())?.box.focus();
    const overlaps = (a, b) => a.left + 1e-9 < b.left + b.width && b.left + 1e-9 < a.left + a.width;
    addKeys(this.rows, {
      arrowleft: move(from => inRow(from.row).findLast(item => item.left < from.left)),
      arrowright: move(from => inRow(from.row).find(item => item.left > from.left)),
      arrowup: move(from => inRow(from.row - 1).find(item => overlaps(item, from))),
      arrowdown: move(from => inRow(from.row + 1).find(item => overlaps(item, from))),
      escape: () => this.zoom(this.root, current().node),
    });
  }

  add(node, row, left, width) {
    const pixels = width * this.pixels,
      time = duration(node.weight);
    const box = element(
      "button",
      node.isGroup ? "box group" : "box",
      pixels > 32 && node.label,
      pixels > 7 * (node.label.length + time.length) + 20 && element("span", "", time),
    );
    withAttributes(box, {"aria-label": `${node.label}, ${time}`, tabindex: -1});
    box.style.setProperty("--tint", tintOf(node.label));
    Object.assign(box.style, {
      left: `${100 * left}%`,
      width: `calc(${100 * width}% - 1px)`,
      top: `${row * FLAME.row}px`,
    });
    box.onpointermove = event => showTip(event, node.label, this.facts(node));
    box.onpointerleave = hideTip;
    box.onclick = () => this.zoom(node === this.zoomed ? node.parent : node, node);
    box.onfocus = () => {
      // Only one box is a stop for Tab. The arrow keys reach the others.
      for (const other of this.boxes) other.box.tabIndex = other.box === box ? 0 : -1;
      this.status.textContent = `${node.label}: ${this.facts(node)
        .map(([name, value]) => `${name.toLowerCase()} ${value}`)
        .join(", ")}`;
    };
    this.boxes.push({node, box, row, left, width});
    return box;
  }

  // Children that overlap can add up to more than their parent, and then share its width.
  addChildren(node, row, left, width) {
    const narrowest = FLAME.narrowest / this.pixels,
      end = left + width;
    const widthOf = child => (width * child.weight) / Math.max(node.weight, node.below, 1);
    const isZoomed = node === this.zoomed;
    for (const [index, child] of node.children.entries()) {
      // Equal children may all be narrow. Then a zoom shows as many as fit, and groups the rest.
      const part = Math.max(widthOf(child), isZoomed && node.isGroup ? 8 * narrowest : 0);
      const isLast = index === node.children.length - 1;
      if (
        !isLast &&
        (part < narrowest || (isZoomed && node.isGroup && index && left + part > 0.9))
      ) {
        const group = groupOf(node, index),
          size = clamp(widthOf(group), narrowest, Math.max(end - left, narrowest));
        this.add(group, row, Math.min(left, 1 - size), size);
        return;
      }
      const size = Math.min(Math.max(part, narrowest), 1);
      this.add(child, row, Math.min(left, 1 - size), size);
      this.addChildren(child, row + 1, Math.min(left, 1 - size), size);
      left += part;
    }
  }

  // Drawing replaces the boxes, so the focus is put back on that of the node `focused`.
  draw(focused) {
    this.pixels = this.rows.clientWidth || 1;
    this.boxes = [];
    const ancestors = [];
    for (let node = this.zoomed; node.parent; node = node.parent)
      if (!node.isGroup || node === this.zoomed) ancestors.unshift(node);
    ancestors.forEach((node, row) =>
      this.add(node, row, 0, 1).classList.toggle("above", node !== this.zoomed),
    );
    this.addChildren(this.zoomed, ancestors.length, 0, 1);

    this.rows.replaceChildren(...this.boxes.map(({box}) => box));
    this.rows.style.height = `${Math.max(0, ...this.boxes.map(({row}) => row + 1)) * FLAME.row}px`;
    this.back.style.visibility = this.zoomed.parent ? "" : "hidden";
    const {box} = this.boxes.find(({node}) => node === focused) ?? this.boxes[0];
    box.tabIndex = 0;
    if (focused) box.focus({preventScroll: true});
  }
}
