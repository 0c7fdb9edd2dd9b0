// The profile: a tree of frames in depth-first order, the entries that end at its nodes, and when those arose.
/* exported Model */
/* global KIND */

/**
 * @typedef {object} ProfileEvent
 * @property {string} name
 * @property {string} unit
 * @property {string} timing
 * @property {boolean} sumsWeights
 * @property {boolean} includesWaiting
 * @property {string} quality its counts; like the next two, empty if there is nothing to say
 * @property {string} inferred
 * @property {string} approximate
 *
 * @typedef {object} Facts
 * @property {string} title
 * @property {string} quality
 * @property {number} shed
 * @property {number} start milliseconds since 1970
 * @property {number} length milliseconds
 * @property {boolean} isComparison
 * @property {number[] | null} divisors of the old and the new side; null if each is divided by its own total
 * @property {string} version
 * @property {string} summary as the terminal gets it
 * @property {string[]} findings about the pauses
 * @property {[number, number, string][]} pauses each one's start and length in milliseconds, and its cause
 * @property {ProfileEvent[]} events
 * @property {string[]} labels
 * @property {{name: string, plural: string, title: string}[]} properties of a sample, such as its thread
 *
 * @typedef {object} Filter
 * @property {number} event
 * @property {Record<string, number>} chosen a label for each property that is not to be any
 * @property {boolean} sumsWeights
 * @property {[number, number] | null} range milliseconds from the start
 *
 * @typedef {object} Weights by node
 * @property {Float64Array} self
 * @property {Float64Array} total
 * @property {number} [whole] what its values are shares of, if it is the other side of a comparison
 */

/** Reads the numbers that page.c writes. */
class NumberReader {
  /** @param {string} text */
  constructor(text) {
    this.text = text.trim();
    this.at = 0;
  }

  next() {
    let number = 0;
    for (let scale = 1; ; scale *= 32) {
      const digit = this.text.charCodeAt(this.at++) - 63;
      number += (digit & 31) * scale;
      if (!(digit >= 32)) return number;
    }
  }

  /**
   * A count, and then so many rows.
   * @param {number} width
   */
  columns(width) {
    const count = this.next();
    const columns = Array.from({ length: width }, () => new Float64Array(count));
    for (let row = 0; row < count; row++) for (const column of columns) column[row] = this.next();
    return columns;
  }
}

class Model {
  /**
   * @param {Facts} facts
   * @param {string} numbers
   */
  constructor(facts, numbers) {
    const reader = new NumberReader(numbers);
    const spots = reader.columns(3);
    this.facts = facts;
    this.labels = facts.labels;

    // Node 0 is the root. A node's descendants follow it, up to its end.
    this.count = reader.next() + 1;
    this.parent = new Int32Array(this.count);
    this.end = new Int32Array(this.count).fill(this.count);
    this.depth = new Int32Array(this.count);
    this.height = new Int32Array(this.count);
    this.label = new Int32Array(this.count);
    this.line = new Uint16Array(this.count);
    this.kind = new Uint8Array(this.count).fill(KIND.remark);
    const pathEnds = this.readTree(reader, spots);

    const [path, event, samples, weight, ...properties] = reader.columns(4 + facts.properties.length);
    this.entries = { node: path.map((id) => pathEnds[id]), event, samples, weight };
    // For each property, the entries' labels
    this.properties = Object.fromEntries(
      facts.properties.map(({ name }, index) => [name, properties[index]]),
    );
    const moments = reader.columns(5);
    this.moments = {
      entry: moments[0],
      start: moments[1],
      length: moments[2],
      samples: moments[3],
      weight: moments[4],
    };
    this.kinds = [...new Set(spots[2])].sort();
  }

  /**
   * @param {NumberReader} reader
   * @param {Float64Array[]} spots
   * @returns {Int32Array} the last node of each path
   */
  readTree(reader, [labels, lines, kinds]) {
    const { parent, end, depth, height, label, line, kind } = this;
    const pathEnds = new Int32Array(reader.next() + 1);

    for (let paths = pathEnds.length - 1, node = 0, next = 1; paths > 0; paths--) {
      const id = reader.next();
      for (const shared = reader.next(); depth[node] > shared; node = parent[node]) end[node] = next;
      for (let added = reader.next(); added > 0; added--, node = next++) {
        const spot = reader.next() - 1;
        parent[next] = node;
        depth[next] = depth[node] + 1;
        label[next] = labels[spot];
        line[next] = lines[spot];
        kind[next] = kinds[spot];
      }
      pathEnds[id] = node;
    }
    for (let node = this.count - 1; node > 0; node--)
      height[parent[node]] = Math.max(height[parent[node]], height[node] + 1);
    return pathEnds;
  }

  /**
   * @param {Filter} filter
   * @param {number} entry
   */
  keeps(filter, entry) {
    for (const name in filter.chosen) if (this.properties[name][entry] !== filter.chosen[name]) return false;
    return this.entries.event[entry] === filter.event;
  }

  /**
   * A moment's value is spread evenly over its length.
   * @param {Filter} filter
   * @returns {Float64Array} by entry
   */
  valuesOf(filter) {
    const measure = filter.sumsWeights ? "weight" : "samples";
    if (!filter.range)
      return this.entries[measure].map((value, entry) => (this.keeps(filter, entry) ? value : 0));

    const values = new Float64Array(this.entries.node.length);
    const { entry, start, length, [measure]: value } = this.moments;
    for (let i = 0; i < entry.length; i++) {
      const span = Math.max(length[i], 1);
      const overlap = Math.min(start[i] + span, filter.range[1]) - Math.max(start[i], filter.range[0]);
      if (overlap > 0 && this.keeps(filter, entry[i])) values[entry[i]] += (value[i] * overlap) / span;
    }
    return values;
  }

  /**
   * @param {Filter} filter
   * @returns {Weights}
   */
  weigh(filter) {
    const { parent, entries } = this;
    const self = new Float64Array(this.count);
    this.valuesOf(filter).forEach((value, entry) => (self[entries.node[entry]] += value));
    const total = self.slice();
    for (let node = this.count - 1; node > 0; node--) total[parent[node]] += total[node];
    return { self, total };
  }

  /**
   * The value of the stacks that have a matching frame. One that has several counts once.
   * @param {Weights} weights
   * @param {Uint8Array} isMatch by label
   */
  matchedValue(weights, isMatch) {
    let sum = 0;
    for (let node = 1; node < this.count;) {
      const matches = isMatch[this.label[node]];
      sum += matches ? weights.total[node] : 0;
      node = matches || !weights.total[node] ? this.end[node] : node + 1;
    }
    return sum;
  }

  /**
   * The labels that an event's entries have for a property, the one with the most samples first.
   * @param {string} property
   * @param {number} event
   */
  labelsOf(property, event) {
    /** @type {Map<number, number>} */
    const sums = new Map();
    this.properties[property].forEach((label, entry) => {
      if (label && this.entries.event[entry] === event)
        sums.set(label, (sums.get(label) ?? 0) + this.entries.weight[entry]);
    });
    return [...sums].sort((a, b) => b[1] - a[1]).map(([label]) => label);
  }
}
