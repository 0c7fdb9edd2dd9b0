// The flame graph's boxes. A box stands for the nodes that differ only in lines and kinds, and its children are worked
// out when they are first looked at, so a large profile costs what is on the screen.
/* exported BoxTree */
/* global KINDS */

/**
 * @typedef {object} Box
 * @property {number} label
 * @property {number} kind that of most of its value
 * @property {number} depth
 * @property {number} height of the tallest stack above it
 * @property {number} start the sum of all values to its left
 * @property {number} total
 * @property {number} other its total on the other side of a comparison
 * @property {Box | null} parent
 * @property {Box[] | null} children
 * @property {number[]} nodes each followed by the node that has its value
 */

class BoxTree {
  /**
   * @param {Model} model
   * @param {Weights} weights
   * @param {Weights | null} other
   * @param {boolean} isInverted
   */
  constructor(model, weights, other, isInverted) {
    this.model = model;
    this.isInverted = isInverted;
    this.values = isInverted ? weights.self : weights.total;
    this.otherWhole = other?.whole ?? 0;
    this.otherValues = other && (isInverted ? other.self : other.total);
    this.byKind = new Float64Array(KINDS.length);
    this.root = this.newBox(0, null);
    Object.assign(this.root, {
      total: weights.total[0],
      other: other?.total[0] ?? 0,
      height: model.height[0],
      kind: model.kind[0],
      nodes: [0, 0],
    });
  }

  /**
   * @param {number} label
   * @param {Box | null} parent
   * @returns {Box}
   */
  newBox(label, parent) {
    return {
      label,
      kind: 0,
      depth: parent ? parent.depth + 1 : 0,
      height: 0,
      start: 0,
      total: 0,
      other: 0,
      parent,
      children: null,
      nodes: [],
    };
  }

  /**
   * @param {Box} box
   * @param {(node: number, valued: number) => void} visit
   */
  forEachNextNode(box, visit) {
    const { parent, end, count } = this.model;
    const { nodes } = box;

    if (this.isInverted && box === this.root) for (let node = 1; node < count; node++) visit(node, node);
    else if (this.isInverted) for (let i = 0; i < nodes.length; i += 2) visit(parent[nodes[i]], nodes[i + 1]);
    else
      for (let i = 0; i < nodes.length; i += 2)
        for (let node = nodes[i] + 1; node < end[nodes[i]]; node = end[node]) visit(node, node);
  }

  /** @param {Box} box */
  measure(box) {
    const { kind, height, depth } = this.model;
    const { nodes } = box;

    this.byKind.fill(0);
    for (let i = 0; i < nodes.length; i += 2) {
      const value = this.values[nodes[i + 1]];
      box.total += value;
      box.other += this.otherValues ? this.otherValues[nodes[i + 1]] : 0;
      box.height = Math.max(box.height, this.isInverted ? depth[nodes[i]] - 1 : height[nodes[i]]);
      if ((this.byKind[kind[nodes[i]]] += value) > this.byKind[box.kind]) box.kind = kind[nodes[i]];
    }
  }

  /** @param {Box} box */
  childrenOf(box) {
    if (box.children) return box.children;
    const { label, labels } = this.model;
    /** @type {Map<number, Box>} */
    const byLabel = new Map();

    this.forEachNextNode(box, (node, valued) => {
      if (!node || !(this.values[valued] || this.otherValues?.[valued])) return;
      let child = byLabel.get(label[node]);
      if (!child) byLabel.set(label[node], (child = this.newBox(label[node], box)));
      child.nodes.push(node, valued);
    });
    for (const child of byLabel.values()) this.measure(child);
    box.children = [...byLabel.values()].filter((child) => child.total > 0);
    box.children.sort(
      this.isInverted ? (a, b) => b.total - a.total : (a, b) => (labels[a.label] < labels[b.label] ? -1 : 1),
    );
    box.children.reduce((start, child) => (child.start = start) + child.total, box.start);
    box.nodes = [];
    return box.children;
  }

  /**
   * The box that these labels lead to, or as far as they go.
   * @param {number[]} path
   */
  find(path) {
    let box = this.root;
    for (const label of path) {
      const child = this.childrenOf(box).find((each) => each.label === label);
      if (!child) break;
      box = child;
    }
    return box;
  }

  /** @param {Box} box */
  pathOf(box) {
    const path = [];
    for (let each = box; each.parent; each = each.parent) path.push(each.label);
    return path.reverse();
  }
}
