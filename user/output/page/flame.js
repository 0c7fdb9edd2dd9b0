// Draws the boxes, and lets the pointer and the keys move among them. An inverted graph hangs from the top.
/* exported FlameGraph */
/* global element, kindColour, cssColour, beginDrawing, fitText */

const ROW_HEIGHT = 18;
const NARROWEST_BOX = 0.8;
const NARROWEST_TEXT = 24;
const MATCH_COLOUR = "hsl(300 85% 68%)";

class FlameGraph {
  /**
   * @param {(box: Box | null) => void} describe
   * @param {(box: Box) => void} zoom
   */
  constructor(describe, zoom) {
    this.canvas = /** @type {HTMLCanvasElement} */ (element("graph"));
    this.scroller = element("flame");
    this.describe = describe;
    this.zoom = zoom;
    /** @type {{tree: BoxTree, zoomed: Box, isMatch: Uint8Array} | null} */
    this.shown = null;
    /** @type {Box[][]} the boxes that are wide enough to see, as far as they have been needed */
    this.levels = [];
    /** @type {Box | null} */
    this.pointed = null;
    /** @type {Box | null} */
    this.focused = null;

    this.canvas.addEventListener("mousemove", (event) => this.pointAt(this.boxAt(event)));
    this.canvas.addEventListener("mouseleave", () => this.pointAt(null));
    this.canvas.addEventListener("click", (event) => {
      const box = this.boxAt(event);
      if (box) zoom(box);
      this.pointAt(this.boxAt(event));
    });
    this.scroller.addEventListener("scroll", () => this.heightScrolled() !== this.drawnAt && this.draw());
    this.drawnAt = 0;
  }

  /**
   * @param {BoxTree} tree
   * @param {Box} zoomed
   * @param {Uint8Array} isMatch
   */
  show(tree, zoomed, isMatch) {
    const isNew = tree !== this.shown?.tree;
    const scrolled = isNew ? 0 : this.heightScrolled();

    if (isNew) this.focused = this.pointed = null;
    this.shown = { tree, zoomed, isMatch };
    this.levels = [];
    for (let box = /** @type {Box | null} */ (zoomed); box; box = box.parent) this.levels[box.depth] = [box];
    const height = (zoomed.depth + zoomed.height + 2) * ROW_HEIGHT;
    element("spacer").style.height = `${Math.max(height - this.scroller.clientHeight, 0)}px`;
    this.scrollTo(scrolled, zoomed.depth, this.scroller.clientHeight / 2);
  }

  /** How far the view is scrolled away from the root, in pixels. */
  heightScrolled() {
    const { scrollHeight, clientHeight, scrollTop } = this.scroller;
    return this.shown?.tree.isInverted ? scrollTop : scrollHeight - clientHeight - scrollTop;
  }

  /**
   * Scrolls as little from `scrolled` as it takes to show a depth, with room beyond it.
   * @param {number} scrolled
   * @param {number} depth
   * @param {number} room
   */
  scrollTo(scrolled, depth, room) {
    const { scrollHeight, clientHeight } = this.scroller;
    const wanted = Math.max(
      Math.min(scrolled, depth * ROW_HEIGHT),
      (depth + 1) * ROW_HEIGHT + room - clientHeight,
      0,
    );
    this.scroller.scrollTop = this.shown?.tree.isInverted ? wanted : scrollHeight - clientHeight - wanted;
    this.draw();
  }

  /** @param {number} depth */
  level(depth) {
    if (!this.shown) return [];
    const { tree, zoomed } = this.shown;
    const least = (NARROWEST_BOX * zoomed.total) / this.canvas.clientWidth;
    while (this.levels.length <= depth) {
      const next = [];
      for (const box of this.levels[this.levels.length - 1])
        for (const child of tree.childrenOf(box)) if (child.total >= least) next.push(child);
      this.levels.push(next);
    }
    return this.levels[depth] ?? [];
  }

  /** @param {Box} box */
  colourOf(box) {
    if (this.shown?.isMatch[box.label]) return MATCH_COLOUR;
    if (!this.shown?.tree.otherValues) return kindColour(box.kind, box.label * 5);
    const growth = this.growthOf(box);
    return `hsl(${growth > 0 ? 4 : 215} ${Math.min(Math.abs(growth) * 500, 90)}% ${86 - 22 * Math.abs(growth)}%)`;
  }

  /**
   * From -1 for a box that is gone to 1 for one that is new.
   * @param {Box} box
   */
  growthOf(box) {
    const root = /** @type {Box} */ (this.shown?.tree.root);
    const [share, other] = [box.total / root.total, box.other / (this.shown?.tree.otherWhole ?? 0) || 0];
    return ((this.showsOld ? -1 : 1) * (share - other)) / Math.max(share, other);
  }

  showsOld = false;

  draw() {
    if (!this.shown) return;
    const { tree, zoomed } = this.shown;
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const context = beginDrawing(this.canvas);
    const scale = width / zoomed.total;
    const scrolled = (this.drawnAt = this.heightScrolled());

    context.strokeStyle = cssColour("ink");
    context.lineWidth = 2;
    for (let depth = Math.floor(scrolled / ROW_HEIGHT); depth * ROW_HEIGHT < scrolled + height; depth++) {
      const y = tree.isInverted
        ? depth * ROW_HEIGHT - scrolled
        : height + scrolled - (depth + 1) * ROW_HEIGHT;
      context.globalAlpha = depth < zoomed.depth ? 0.6 : 1;
      for (const box of this.level(depth)) {
        const x = Math.max((box.start - zoomed.start) * scale, 0);
        const boxWidth = Math.min(box.total * scale, width);
        context.fillStyle = this.colourOf(box);
        context.fillRect(x, y, boxWidth > 3 ? boxWidth - 0.7 : boxWidth, ROW_HEIGHT - 1);
        if (box === this.focused) context.strokeRect(x + 1, y + 1, boxWidth - 2, ROW_HEIGHT - 3);
        if (boxWidth < NARROWEST_TEXT) continue;
        context.fillStyle = "#111";
        const name = box.parent ? tree.model.labels[box.label] : "all";
        context.fillText(fitText(context, name, boxWidth - 7), x + 3, y + ROW_HEIGHT / 2, boxWidth - 5);
      }
    }
  }

  /** @param {MouseEvent} event */
  boxAt(event) {
    if (!this.shown) return null;
    const { tree, zoomed } = this.shown;
    const offset = tree.isInverted ? event.offsetY : this.canvas.clientHeight - event.offsetY;
    const position = zoomed.start + (event.offsetX / this.canvas.clientWidth) * zoomed.total;
    const level = this.level(Math.floor((offset + this.heightScrolled()) / ROW_HEIGHT));
    return level.find((box) => box.start <= position && position < box.start + box.total) ?? null;
  }

  /** @param {Box | null} box */
  pointAt(box) {
    this.pointed = box;
    this.canvas.style.cursor = box ? "pointer" : "";
    this.describe(box);
  }

  /**
   * @param {string} key
   * @returns {boolean} whether it means anything here
   */
  press(key) {
    if (!this.shown || !(key.startsWith("Arrow") || key === "Enter")) return false;
    const { tree, zoomed } = this.shown;
    const box = this.focused && this.level(this.focused.depth).includes(this.focused) ? this.focused : zoomed;
    const level = this.level(box.depth);
    const children = this.level(box.depth + 1).filter((child) => child.parent === box);
    const widest = children.reduce((best, child) => (child.total > best.total ? child : best), children[0]);
    /** @type {Record<string, Box | null | undefined>} */
    const targets = {
      ArrowLeft: level[level.indexOf(box) - 1],
      ArrowRight: level[level.indexOf(box) + 1],
      ArrowUp: tree.isInverted ? box.parent : widest,
      ArrowDown: tree.isInverted ? widest : box.parent,
    };

    this.focused = targets[key] ?? box;
    if (key === "Enter") this.zoom(box);
    else this.scrollTo(this.heightScrolled(), this.focused.depth, ROW_HEIGHT);
    this.pointAt(this.focused);
    return true;
  }
}
