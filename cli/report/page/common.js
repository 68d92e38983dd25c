"use strict";

// What every part of a page uses. Text from a trace enters the page only as text nodes or through
// a canvas, never as markup.

const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

// Children that are false, null or undefined are left out.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter(child => child !== false && child != null));
  return made;
}

function withAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

// `name` stands for a label that is only a symbol.
function button(label, onclick, name) {
  const made = element("button", "control", label);
  made.onclick = onclick;
  return name ? withAttributes(made, {"aria-label": name, title: name}) : made;
}

function duration(ns) {
  const units = ["ns", "µs", "ms", "s"];
  let unit = 0;
  for (; Math.abs(ns) >= 999.5 && unit < units.length - 1; unit++) ns /= 1000;
  const size = Math.abs(ns);
  return `${ns.toFixed(!unit || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2)}\u00a0${units[unit]}`;
}

const roundDuration = ns => (ns ? duration(ns).replace(/\.0+(?=\s)|(?<=\.\d)0(?=\s)/, "") : "0");
const whole = count => count.toLocaleString("en-US");
const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = part => `${(100 * part).toFixed(1)}%`;
const badge = domain => element("span", `badge ${domain}`, domain.toUpperCase());
const sentences = (...parts) => parts.filter(Boolean).join(" ");

// Control characters and those that reorder text are spelled out.
const visible = text =>
  text.replace(
    /[\p{Cc}\p{Bidi_Control}]/gu,
    character => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );

const plainLabel = text => visible(text) || "(no name)";
const fileName = path => visible(path.split("/").pop());

function labelOf(range) {
  const args = Object.entries(range.by ?? {}).map(([name, value]) => ` ${name}=${value}`);
  return plainLabel(range.name + args.join(""));
}

// A number from 0 to 69 that shifts the hue, so that neighbouring names can be told apart.
function tintOf(label) {
  let hash = 0;
  for (const character of label) hash = (hash * 31 + character.codePointAt(0)) % 9973;
  return hash % 70;
}

// About `count` round whole numbers from `low` to `high`.
function ticks(low, high, count) {
  const rough = Math.max((high - low) / Math.max(count, 1), 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find(factor => factor * power >= rough);
  const first = Math.ceil(low / step);
  return Array.from(
    {length: Math.floor(high / step) - first + 1},
    (_, index) => (first + index) * step,
  );
}

// The first index from `low` up to `high` that passes the test, as all after it must.
function firstIndex(low, high, test) {
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (test(middle)) high = middle;
    else low = middle + 1;
  }
  return low;
}

function factList(facts) {
  return element(
    "dl",
    "facts",
    ...facts
      .filter(Boolean)
      .map(([name, value]) =>
        element("div", "", element("dt", "", name), element("dd", "", value)),
      ),
  );
}

function showTip(event, title, facts) {
  if (event.pointerType === "touch") return;
  const tip = byId("tip");
  tip.replaceChildren(element("b", "", title), factList(facts));
  tip.hidden = false;
  const left = Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20);
  const fitsBelow = event.clientY + tip.offsetHeight + 24 < innerHeight;
  tip.style.left = `${Math.max(left, 4)}px`;
  tip.style.top = `${fitsBelow ? event.clientY + 16 : event.clientY - tip.offsetHeight - 10}px`;
}

function hideTip() {
  byId("tip").hidden = true;
}
addEventListener("scroll", hideTip, true);
addEventListener("keydown", hideTip, true);

// Calls `draw` once the node has a width, and again when that or the colour scheme changes.
function drawToFit(node, draw) {
  let width = 0;
  new ResizeObserver(() => {
    if (width === node.clientWidth) return;
    width = node.clientWidth;
    if (width) requestAnimationFrame(draw);
  }).observe(node);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
}

// Sizes and clears a canvas. The result draws in CSS pixels, and `colour` reads the style sheet.
function startDrawing(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.height = `${height}px`;
  const context = canvas.getContext("2d");
  const style = getComputedStyle(canvas);
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `12px ${style.fontFamily}`;
  context.textBaseline = "middle";
  return {context, colour: name => style.getPropertyValue(`--${name}`).trim()};
}

// The address holds what is picked and searched for, so that Back and a reload bring it back.
const address = {
  get: name => new URLSearchParams(location.hash.slice(1)).get(name),
  set(name, value) {
    const values = new URLSearchParams(location.hash.slice(1));
    if (value) values.set(name, value);
    else values.delete(name);
    try {
      history.replaceState(null, "", `#${values}`);
    } catch {
      // A browser refuses in a sandboxed frame, and when a held key changes it too often.
    }
  },
};
