// The tree of each domain as a flame graph, growing downwards.

function pathFacts(node) {
  if (!node.count) return {"Never finished; inside it": duration(node.weight)};
  return {
    Total: duration(node.total_ns),
    Self: duration(node.self_ns),
    Share: percent(shareOf(node)),
    ...(hasFrames && {"Per frame": duration(node.total_ns / report.frames)}),
    Count: whole(node.count),
  };
}

function drawFlame(holder, domain, focus, zoom) {
  const pixels = holder.clientWidth;
  const boxes = [];
  let rowCount = 0;

  const add = (node, left, width) => {
    const made = box("button", {
      label: labelOf(node), detail: duration(node.weight), left, width, pixels,
      row: node.depth, facts: () => pathFacts(node),
    });
    made.onclick = () => zoom(node === focus ? node.parent : node);
    rowCount = Math.max(rowCount, node.depth + 1);
    boxes.push(made);
    return made;
  };
  // Children that overlap can add up to more than their parent, and then share its width.
  const addChildren = (node, left, width) => {
    for (const child of node.children) {
      const part = width * child.weight / Math.max(node.weight, node.below, 1);
      if (part * pixels < 0.5) break;
      add(child, left, part);
      addChildren(child, left, part);
      left += part;
    }
  };
  for (let node = focus; node.parent; node = node.parent)
    add(node, 0, 1).classList.toggle("above", node !== focus);
  addChildren(focus, 0, 1);

  const heading = element("h3", "", badge(domain), `${duration(trees[domain].weight)} in all`);
  if (focus.parent) {
    const back = element("button", "note", "Show all");
    back.onclick = () => zoom(trees[domain]);
    heading.append(back);
  }
  holder.replaceChildren(heading, rowsOf(domain, boxes, rowCount));
}

function showFlames() {
  const domains = Object.keys(trees).filter(domain => trees[domain].weight);
  byId("flames").hidden = !domains.length;
  for (const domain of domains) {
    const holder = byId("flames").appendChild(element("div", "flame"));
    let focus = trees[domain];
    const zoom = node => {
      focus = node;
      hideTip();
      drawFlame(holder, domain, focus, zoom);
    };
    drawToFit(() => zoom(focus));
  }
}
