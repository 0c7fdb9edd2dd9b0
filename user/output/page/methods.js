// The table of methods, and the callers, callees and lines of the chosen one.
/* exported MethodTable */
/* global KIND, element, append, percent, amount */

const SHOWN_METHODS = 500;
const SHOWN_NEIGHBOURS = 20;

/**
 * @typedef {object} MethodRow
 * @property {number} label
 * @property {string} name
 * @property {number} self a share, like the next two
 * @property {number} total
 * @property {number} change in the self share, from the old side of a comparison to the new
 *
 * @typedef {"name" | "self" | "total" | "change"} MethodColumn
 */

/**
 * What a stack's self value belongs to: never its class, and for a wait the innermost Java method.
 * @param {Model} model
 * @param {number} leaf
 * @param {boolean} includesWaiting
 */
function ownerOf(model, leaf, includesWaiting) {
  let node = leaf;
  while (includesWaiting && node && model.kind[node] > KIND.lastJava) node = model.parent[node];
  if (includesWaiting && node) return node;
  return model.kind[leaf] === KIND.class && model.parent[leaf] ? model.parent[leaf] : leaf;
}

/**
 * @param {Model} model
 * @param {Weights} weights
 * @param {boolean} includesWaiting
 * @returns {Weights} shares by label. A recursive method counts once in a stack.
 */
function sharesByLabel(model, weights, includesWaiting) {
  const self = new Float64Array(model.labels.length);
  const total = self.slice();
  const countedUntil = new Int32Array(model.labels.length);

  for (let node = 1; node < model.count; node = weights.total[node] ? node + 1 : model.end[node]) {
    const label = model.label[node];
    if (weights.self[node]) self[model.label[ownerOf(model, node, includesWaiting)]] += weights.self[node];
    if (node < countedUntil[label]) continue;
    total[label] += weights.total[node];
    countedUntil[label] = model.end[node];
  }
  const toShare = (/** @type {number} */ value) => value / weights.total[0] || 0;
  return { self: self.map(toShare), total: total.map(toShare) };
}

/** Sums by key, where a node does not count again under one that has counted for the same key. */
class Sums {
  /** @param {Model} model */
  constructor(model) {
    this.model = model;
    /** @type {Map<number, {value: number, until: number}>} */
    this.sums = new Map();
  }

  /**
   * Nodes must come in their order.
   * @param {number} key
   * @param {number} node
   * @param {number} value
   */
  add(key, node, value, coversDescendants = true) {
    const sum = this.sums.get(key) ?? { value: 0, until: 0 };
    if (node < sum.until) return;
    this.sums.set(key, { value: sum.value + value, until: coversDescendants ? this.model.end[node] : 0 });
  }

  largest() {
    return [...this.sums]
      .filter(([, sum]) => sum.value)
      .sort((a, b) => b[1].value - a[1].value)
      .slice(0, SHOWN_NEIGHBOURS);
  }
}

class MethodTable {
  /**
   * @param {Model} model
   * @param {(label: number) => void} choose
   * @param {(sort: string) => void} sortBy
   */
  constructor(model, choose, sortBy) {
    this.model = model;
    this.choose = choose;
    this.sortBy = sortBy;
    /** @type {Weights | null} */
    this.weights = null;
    /** @type {MethodRow[]} */
    this.rows = [];
    /** @type {MethodRow[]} */
    this.listed = [];
    this.chosen = 0;
    this.unit = "";
  }

  /**
   * @param {Weights} weights
   * @param {Weights | null} other
   * @param {Filter} filter
   * @param {string} unit
   */
  weigh(weights, other, filter, unit) {
    if (weights === this.weights) return;
    const { includesWaiting } = this.model.facts.events[filter.event] ?? {};
    const { self, total } = sharesByLabel(this.model, weights, includesWaiting);
    const before = other && sharesByLabel(this.model, other, includesWaiting);
    const scale = other?.whole ? other.total[0] / other.whole : 0;
    const sign = filter.event ? 1 : -1;

    this.weights = weights;
    this.unit = unit;
    this.rows = this.model.labels
      .map((name, label) => ({
        label,
        name,
        self: self[label],
        total: total[label],
        change: before ? sign * (self[label] - scale * before.self[label]) : 0,
      }))
      .filter((row) => row.total || row.change);
  }

  /**
   * @param {Uint8Array} isMatch empty without a search
   * @param {string} sort a column, after a minus for the other direction
   * @param {number} chosen
   */
  show(isMatch, sort, chosen) {
    /** @type {MethodColumn[]} */
    const columns = this.model.facts.isComparison
      ? ["change", "self", "total", "name"]
      : ["self", "total", "name"];
    const column = columns.find((each) => each === sort.replace("-", "")) ?? columns[0];
    const direction = (column === "name") === sort.startsWith("-") ? -1 : 1;

    this.listed = this.rows.filter((row) => !isMatch.length || isMatch[row.label]);
    this.listed.sort(
      (a, b) => direction * (a[column] < b[column] ? -1 : Number(a[column] > b[column])) || b.total - a.total,
    );
    const hiddenCount = this.listed.splice(SHOWN_METHODS).length;
    this.chosen = chosen || (this.listed[0]?.label ?? 0);

    const table = document.createElement("table");
    const head = append(append(table, "thead"), "tr");
    for (const each of columns) {
      const cell = append(head, "th");
      const button = append(
        cell,
        "button",
        each === "name" ? "Method" : each[0].toUpperCase() + each.slice(1),
      );
      button.id = `sort-${each}`;
      button.onclick = () => this.sortBy(each === column && !sort.startsWith("-") ? `-${each}` : each);
      if (each === column) cell.ariaSort = direction > 0 ? "ascending" : "descending";
    }
    const body = append(table, "tbody");
    for (const row of this.listed) {
      const line = this.addRow(body, [row.self, row.total], row.name, row.label);
      if (columns[0] === "change") line.prepend(append(line, "td", percent(row.change, true)));
      line.ariaSelected = String(row.label === this.chosen);
    }
    const focusedId = document.activeElement?.id;
    element("method-list").replaceChildren(table);
    if (hiddenCount)
      append(element("method-list"), "p", `… and ${amount(hiddenCount, "more")}. Search to find them.`);
    if (focusedId?.startsWith("sort-")) element(focusedId).focus();
    table.querySelector('[aria-selected="true"]')?.scrollIntoView({ block: "nearest" });
    this.showChosen();
  }

  /**
   * @param {HTMLElement} body
   * @param {number[]} shares
   * @param {string} name
   * @param {number} label to choose on a click; 0 for none
   */
  addRow(body, shares, name, label) {
    const line = append(body, "tr");
    for (const share of shares) {
      const cell = append(line, "td", percent(share));
      cell.className = "share";
      cell.style.setProperty("--share", percent(share));
      cell.onmouseenter = () => (cell.title = amount(share * (this.weights?.total[0] ?? 0), this.unit));
    }
    append(line, "td", name).title = name;
    if (label) {
      line.className = "link";
      line.onclick = () => this.choose(label);
    }
    return line;
  }

  showChosen() {
    const { model, weights, chosen } = this;
    const panel = element("method");
    const row = this.rows.find((each) => each.label === chosen);

    panel.replaceChildren();
    if (!weights || !row) return;
    const [callers, callees, lines, selfLines] = Array.from({ length: 4 }, () => new Sums(model));
    for (let node = 1; node < model.count; node = weights.total[node] ? node + 1 : model.end[node]) {
      if (model.label[model.parent[node]] === chosen)
        callees.add(model.label[node], node, weights.total[node]);
      if (model.label[node] !== chosen) continue;
      if (model.parent[node]) callers.add(model.label[model.parent[node]], node, weights.total[node]);
      if (model.line[node]) lines.add(model.line[node], node, weights.total[node]);
      selfLines.add(model.line[node], node, weights.self[node], false);
    }

    const all = weights.total[0];
    append(panel, "h2", row.name);
    append(
      panel,
      "p",
      `Total ${amount(row.total * all, this.unit)}, self ${amount(row.self * all, this.unit)}`,
    );
    for (const [title, sums] of Object.entries({ Callers: callers, Callees: callees, Lines: lines })) {
      if (!sums.largest().length) continue;
      append(panel, "h2", sums === lines ? "Lines (self, total)" : title);
      const table = append(panel, "table");
      table.id = title.toLowerCase();
      for (const [key, { value }] of sums.largest())
        if (sums === lines)
          this.addRow(table, [(selfLines.sums.get(key)?.value ?? 0) / all, value / all], `line ${key}`, 0);
        else this.addRow(table, [value / all], model.labels[key], key);
    }
  }

  /**
   * @param {string} key
   * @returns {boolean} whether it means anything here
   */
  press(key) {
    const step = Number(key === "ArrowDown") - Number(key === "ArrowUp");
    const row = this.listed[this.listed.findIndex((each) => each.label === this.chosen) + step];
    if (step && row) this.choose(row.label);
    return step !== 0;
  }
}
