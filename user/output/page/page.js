// Draws the profile as a flame graph. Names come from the profiled process, so they only ever become text.
"use strict";

/**
 * @typedef {object} Profile
 * @property {string} title
 * @property {string} quality
 * @property {string} timing
 * @property {number} startedAt nanoseconds since 1970
 * @property {boolean} isTime values are nanoseconds, not samples
 * @property {boolean} hasKinds Java frames are told apart by how they ran
 * @property {string[]} labels
 * @property {number[]} kinds by label
 * @property {number[]} rows each: frames shared with the row before, frames that follow, those, the value
 *
 * @typedef {object} Frame
 * @property {number} label
 * @property {number} depth
 * @property {number} start the sum of all values to its left
 * @property {number} total
 * @property {number} self
 * @property {Frame | null} parent
 */

const ROW_HEIGHT = 18;
const NARROWEST_BOX = 0.3;
const NARROWEST_TEXT = 24;
const MATCH_COLOUR = "hsl(300 85% 68%)";

/** In the order of enum frame_kind. */
const KINDS = [
  { name: "Interpreted", hue: 75, saturation: 55 },
  { name: "C1", hue: 100, saturation: 50 },
  { name: "Java", hue: 135, saturation: 50 },
  { name: "Inlined", hue: 178, saturation: 50 },
  { name: "Stub", hue: 215, saturation: 70 },
  { name: "Native", hue: 48, saturation: 80 },
  { name: "Kernel", hue: 22, saturation: 90 },
  { name: "Remark", hue: 0, saturation: 0 },
];

/** @param {string} id */
function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {Profile} */
const profile = JSON.parse(element("profile").textContent ?? "");
const canvas = /** @type {HTMLCanvasElement} */ (element("graph"));
const searchBox = /** @type {HTMLInputElement} */ (element("search"));
const scroller = element("scroller");

/** @returns {Frame[][]} the frames at each depth, from left to right */
function buildLevels() {
  /** @type {Frame[]} */
  const path = [{ label: 0, depth: 0, start: 0, total: 0, self: 0, parent: null }];
  const built = [[path[0]]];
  const rows = profile.rows;
  let sum = 0;

  /** @param {number} length */
  const closeDownTo = (length) => {
    for (const frame of path.splice(length)) frame.total = sum - frame.start;
  };
  for (let at = 0; at < rows.length;) {
    closeDownTo(rows[at++] + 1);
    for (let added = rows[at++]; added > 0; added--) {
      const depth = path.length;
      path.push({ label: rows[at++], depth, start: sum, total: 0, self: 0, parent: path[depth - 1] });
      (built[depth] ??= []).push(path[depth]);
    }
    path[path.length - 1].self += rows[at];
    sum += rows[at++];
  }
  closeDownTo(0);
  return built;
}

const levels = buildLevels();
const root = levels[0][0];
let zoomed = root;
let depthShown = 0;
/** @type {boolean[]} by label */
let isMatch = [];

/** @param {Frame} frame */
function nameOf(frame) {
  return frame === root ? "all" : profile.labels[frame.label];
}

/**
 * @param {number} kind
 * @param {number} shade tells neighbours apart
 */
function colourOf(kind, shade) {
  return `hsl(${KINDS[kind].hue} ${KINDS[kind].saturation}% ${66 + (shade % 13)}%)`;
}

/**
 * The index of the first frame that ends after a position.
 * @param {Frame[]} level
 * @param {number} position
 */
function firstEndingAfter(level, position) {
  let low = 0;
  for (let high = level.length; low < high;) {
    const middle = (low + high) >> 1;
    if (level[middle].start + level[middle].total > position) high = middle;
    else low = middle + 1;
  }
  return low;
}

/**
 * The frames at a depth that are wide enough to see.
 * @param {number} depth
 */
function visibleFrames(depth) {
  const level = levels[depth] ?? [];
  const least = (NARROWEST_BOX * zoomed.total) / canvas.clientWidth;
  const visible = [];
  for (let i = firstEndingAfter(level, zoomed.start); level[i]?.start < zoomed.start + zoomed.total; i++)
    if (level[i].total >= least) visible.push(level[i]);
  return visible;
}

/** How far the view is scrolled up from the root, in pixels. */
function heightScrolled() {
  return scroller.scrollHeight - scroller.clientHeight - scroller.scrollTop;
}

/**
 * Drops the package before it cuts the end.
 * @param {CanvasRenderingContext2D} context
 * @param {string} name
 * @param {number} width
 */
function fit(context, name, width) {
  if (context.measureText(name).width <= width) return name;
  const short = name.replace(/^[\w$/]*\//, "");
  const length = Math.floor((short.length * width) / context.measureText(short).width);
  return length >= short.length ? short : `${short.slice(0, Math.max(length - 2, 1))}…`;
}

function draw() {
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  context.textBaseline = "middle";

  const scale = width / zoomed.total;
  const scrolled = heightScrolled();
  for (let depth = Math.floor(scrolled / ROW_HEIGHT); depth * ROW_HEIGHT < scrolled + height; depth++) {
    const y = height + scrolled - (depth + 1) * ROW_HEIGHT;
    context.globalAlpha = depth < zoomed.depth ? 0.55 : 1;
    for (const frame of visibleFrames(depth)) {
      const x = Math.max((frame.start - zoomed.start) * scale, 0);
      const boxWidth = Math.min(frame.total * scale, width);
      context.fillStyle = isMatch[frame.label]
        ? MATCH_COLOUR
        : colourOf(profile.kinds[frame.label], frame.label * 5);
      context.fillRect(x, y, boxWidth > 3 ? boxWidth - 0.7 : boxWidth, ROW_HEIGHT - 1);
      if (boxWidth < NARROWEST_TEXT) continue;
      context.fillStyle = "#111";
      context.fillText(fit(context, nameOf(frame), boxWidth - 7), x + 3, y + ROW_HEIGHT / 2, boxWidth - 5);
    }
  }
}

/** Makes the page as tall as the visible frames, and keeps the zoomed one in view. */
function layOut() {
  const scrolled = heightScrolled();
  for (depthShown = zoomed.depth; visibleFrames(depthShown).length > 0;) depthShown++;
  element("spacer").style.height = `${Math.max((depthShown + 1) * ROW_HEIGHT - scroller.clientHeight, 0)}px`;
  const wanted = Math.min(scrolled, zoomed.depth * ROW_HEIGHT);
  scroller.scrollTop = scroller.scrollHeight - scroller.clientHeight - wanted;
  draw();
}

/** @param {number} value */
function share(value) {
  return `${((100 * value) / (zoomed.total || 1)).toFixed(2)}%`;
}

/** @param {number} value */
function amount(value) {
  return profile.isTime
    ? `${(value / 1e6).toLocaleString("en")} ms`
    : `${value.toLocaleString("en")} samples`;
}

/** The value under matching frames in the zoomed one. A stack that has several counts once. */
function matchedValue() {
  const end = zoomed.start + zoomed.total;
  const matches = levels.flatMap((level) => level.filter((frame) => isMatch[frame.label]));
  let covered = zoomed.start;
  let sum = 0;
  for (const frame of matches.sort((a, b) => a.start - b.start)) {
    const to = Math.min(frame.start + frame.total, end);
    sum += Math.max(to - Math.max(frame.start, covered), 0);
    covered = Math.max(covered, to);
  }
  return sum;
}

/** @param {string} text */
function toPattern(text) {
  try {
    return new RegExp(text);
  } catch {
    return new RegExp(text.replace(/\W/g, "\\$&"));
  }
}

function search() {
  const pattern = toPattern(searchBox.value);
  isMatch = searchBox.value ? profile.labels.map((label, index) => index > 0 && pattern.test(label)) : [];
  element("matched").textContent = searchBox.value ? `Matched ${share(matchedValue())}` : "";
}

/** @param {Frame} frame */
function zoom(frame) {
  zoomed = frame;
  /** @type {HTMLButtonElement} */ (element("reset")).disabled = frame === root;
  search();
  layOut();
}

/** @param {MouseEvent} event */
function frameAt(event) {
  const depth = Math.floor((canvas.clientHeight - event.offsetY + heightScrolled()) / ROW_HEIGHT);
  const position = zoomed.start + (event.offsetX / canvas.clientWidth) * zoomed.total;
  const level = levels[depth] ?? [];
  const frame = level[firstEndingAfter(level, position)];
  return frame?.start <= position ? frame : null;
}

/** @param {Frame | null} frame */
function describe(frame) {
  const hint = root.total ? "Click a frame to zoom, / to search, Esc to reset." : "No samples.";
  const text =
    frame && `${nameOf(frame)}: ${amount(frame.total)}, ${share(frame.total)}; self ${share(frame.self)}`;
  element("details").textContent = text ?? hint;
  canvas.title = text ?? "";
  canvas.style.cursor = frame ? "pointer" : "";
}

function showFacts() {
  document.title = element("title").textContent = profile.title;
  element("facts").textContent =
    `${new Date(profile.startedAt / 1e6).toLocaleString()}, ${profile.timing}: ${profile.quality}`;
  for (const kind of [...new Set(profile.kinds.slice(1))].sort()) {
    const entry = element("legend").appendChild(document.createElement("span"));
    entry.textContent = profile.hasKinds && KINDS[kind].name === "Java" ? "Compiled" : KINDS[kind].name;
    entry.style.borderColor = colourOf(kind, 4);
  }
}

canvas.addEventListener("mousemove", (event) => describe(frameAt(event)));
canvas.addEventListener("mouseleave", () => describe(null));
canvas.addEventListener("click", (event) => {
  zoom(frameAt(event) ?? zoomed);
  describe(frameAt(event));
});
element("reset").addEventListener("click", () => zoom(root));
searchBox.addEventListener("input", () => {
  search();
  draw();
});
scroller.addEventListener("scroll", draw);
addEventListener("resize", layOut);
addEventListener("keydown", (event) => {
  if (event.key === "Escape") {
    searchBox.value = "";
    searchBox.blur();
    zoom(root);
  } else if (
    document.activeElement !== searchBox &&
    (event.key === "/" || (event.key === "f" && event.ctrlKey))
  ) {
    event.preventDefault();
    searchBox.focus();
  }
});

showFacts();
describe(null);
zoom(root);
