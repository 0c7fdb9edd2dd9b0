// What the parts of the page share. Names come from the profiled process, so they only ever become text.
/* exported KINDS, KIND, element, append, kindColour, percent, amount, cssColour, beginDrawing, fitText */
"use strict";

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
  { name: "Class", hue: 262, saturation: 70 },
];
const KIND = { lastJava: 3, remark: 7, class: 8 };

/** @param {string} id */
function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {HTMLElement} parent
 * @param {string} tag
 */
function append(parent, tag, text = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  return child;
}

/**
 * @param {number} kind
 * @param {number} shade tells neighbours apart
 */
function kindColour(kind, shade) {
  return `hsl(${KINDS[kind].hue} ${KINDS[kind].saturation}% ${66 + (shade % 13)}%)`;
}

/** @param {number} share */
function percent(share, isSigned = false) {
  return `${isSigned && share >= 0 ? "+" : ""}${(100 * (share || 0)).toFixed(2)}%`;
}

/**
 * @param {number} value
 * @param {string} unit
 */
function amount(value, unit) {
  /** @type {Record<string, [number, string][]>} */
  const scales = {
    nanoseconds: [
      [1e9, "s"],
      [1e6, "ms"],
      [1e3, "µs"],
      [1, "ns"],
    ],
    bytes: [
      [2 ** 30, "GiB"],
      [2 ** 20, "MiB"],
      [2 ** 10, "KiB"],
      [1, "B"],
    ],
  };
  const steps = scales[unit] ?? [[1, unit === "count" ? "" : unit]];
  const [size, name] = steps.find(([each]) => value >= each) ?? steps[steps.length - 1];
  return `${(value / size).toLocaleString("en", { maximumFractionDigits: size > 1 ? 2 : 0 })} ${name}`.trim();
}

/** @param {string} name */
function cssColour(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * Clears the canvas, and gives a context that counts in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
function beginDrawing(canvas) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "12px system-ui, sans-serif";
  context.textBaseline = "middle";
  return context;
}

/**
 * Drops the package before it cuts the end.
 * @param {CanvasRenderingContext2D} context
 * @param {string} name
 * @param {number} width
 */
function fitText(context, name, width) {
  if (name.length * 4 < width && context.measureText(name).width <= width) return name;
  const short = name.replace(/^[\w$/]*\//, "").slice(0, width / 2);
  const length = Math.floor((short.length * width) / context.measureText(short).width);
  return length >= short.length ? short : `${short.slice(0, Math.max(length - 2, 1))}…`;
}
