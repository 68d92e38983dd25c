"use strict";

// Text from the trace enters the page only as text nodes, through element().

const byId = id => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const hasFrames = report.frames > 1 || report.frame_time.count > 0;
const ROW_HEIGHT = 23;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

function duration(ns) {
  const units = ["ns", "µs", "ms", "s"];
  let unit = 0;
  for (; ns >= 999.5 && unit < units.length - 1; unit++) ns /= 1000;
  return `${ns.toFixed(!unit || ns >= 99.95 ? 0 : ns >= 9.995 ? 1 : 2)}\u00a0${units[unit]}`;
}

const roundDuration = ns => (ns ? duration(ns).replace(/\.0+(?=\s)|(?<=\.\d)0(?=\s)/, "") : "0");
const whole = count => count.toLocaleString("en-US");
const percent = part => `${(100 * part).toFixed(1)}%`;
const badge = domain => element("span", `badge ${domain}`, domain.toUpperCase());

// Control characters and those that reorder text are spelled out.
const visible = text => text.replace(/[\p{Cc}\p{Bidi_Control}]/gu,
  character => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);

const plainLabel = text => visible(text) || "(no name)";

function labelOf(range) {
  const args = Object.entries(range.by ?? {}).map(([name, value]) => ` ${name}=${value}`);
  return plainLabel(range.name + args.join(""));
}

// About `count` round numbers from 0 to `limit`.
function ticks(limit, count) {
  const rough = Math.max(limit / count, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough);
  return Array.from({length: Math.floor(limit / step) + 1}, (_, index) => index * step);
}

function showTip(event, title, facts) {
  const tip = byId("tip");
  tip.replaceChildren(element("b", "", title), ...Object.entries(facts).map(
    ([name, value]) => element("div", "", element("span", "note", name), value)));
  tip.hidden = false;
  const left = Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20);
  const fitsBelow = event.clientY + tip.offsetHeight + 24 < innerHeight;
  tip.style.left = `${Math.max(left, 4)}px`;
  tip.style.top = `${fitsBelow ? event.clientY + 16 : event.clientY - tip.offsetHeight - 10}px`;
}

function hideTip() {
  byId("tip").hidden = true;
}

// A bar of a timeline or flame graph. `left` and `width` are parts of `pixels`.
function box(tag, {label, detail, left, width, row, pixels, facts}) {
  const made = element(tag, "box");
  if (width * pixels > 32) made.append(label);
  if (width * pixels > 7 * (label.length + detail.length) + 20) made.append(element("span", "", detail));
  made.setAttribute("aria-label", `${label}, ${detail}`);

  let hash = 0;
  for (const character of label) hash = (hash * 31 + character.codePointAt(0)) % 9973;
  made.style.setProperty("--tint", hash % 70);
  made.style.left = `${100 * left}%`;
  made.style.width = `calc(${100 * width}% - 1px)`;
  made.style.top = `${row * ROW_HEIGHT}px`;
  made.onpointermove = event => showTip(event, label, facts());
  made.onpointerleave = hideTip;
  return made;
}

function rowsOf(domain, boxes, rowCount) {
  const rows = element("div", `rows ${domain}`, ...boxes);
  rows.style.height = `${rowCount * ROW_HEIGHT - 1}px`;
  return rows;
}

// Calls `draw` now, and again when the page's width changes.
function drawToFit(draw) {
  let width = innerWidth;
  draw();
  addEventListener("resize", () => {
    if (width !== innerWidth) draw();
    width = innerWidth;
  });
}

// The tree of one domain. A path that never finished weighs what its children do.
function treeOf(domain) {
  const root = {children: [], count: 0};
  const ancestors = [root];
  for (const row of report.tree.filter(path => path.domain === domain)) {
    const node = {...row, parent: ancestors[row.depth], children: []};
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

const trees = {gpu: treeOf("gpu"), cpu: treeOf("cpu")};
const shareOf = range => range.total_ns / (trees[range.domain].weight || 1);
