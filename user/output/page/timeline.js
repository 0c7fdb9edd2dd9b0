// A heat map of when the samples fell, for all threads and for the busiest, over the pauses. Dragging selects a range of time.
/* exported Timeline */
/* global element, cssColour, beginDrawing, fitText */

const TRACK_HEIGHT = 14;
const AXIS_HEIGHT = 18;
const NAME_WIDTH = 170;
const THREAD_TRACKS = 5;
const MOST_CELLS = 240;
const KEY_STEPS = 20;

class Timeline {
  /**
   * @param {Model} model
   * @param {(range: [number, number] | null) => void} select
   */
  constructor(model, select) {
    this.model = model;
    this.select = select;
    this.length = Math.max(Math.ceil(model.facts.length), 1);
    this.canvas = /** @type {HTMLCanvasElement} */ (element("timeline"));
    this.canvas.hidden = !model.moments.entry.length;
    /** @type {{name: string, cells: Float64Array}[]} */
    this.tracks = [];
    /** @type {[number, number] | null} */
    this.range = null;

    this.canvas.addEventListener("pointerdown", (down) => {
      this.canvas.setPointerCapture(down.pointerId);
      this.canvas.onpointermove = (move) => {
        const ends = [this.timeAt(down), this.timeAt(move)];
        this.range =
          Math.abs(move.clientX - down.clientX) > 3 && ends[0] !== ends[1]
            ? [Math.min(...ends), Math.max(...ends)]
            : null;
        this.draw();
      };
      this.range = null;
    });
    this.canvas.addEventListener("mousemove", (move) => (this.canvas.title = this.describePause(move)));
    this.canvas.addEventListener("lostpointercapture", () => {
      this.canvas.onpointermove = null;
      select(this.range);
    });
  }

  /** @param {MouseEvent} event */
  describePause(event) {
    const time = this.timeAt(event);
    const reach = (2 * this.length) / this.canvas.clientWidth;
    const near = this.model.facts.pauses.filter(
      ([start, length]) => time > start - reach && time < start + length + reach,
    );
    const [start, length, cause] = near.sort((a, b) => b[1] - a[1])[0] ?? [];
    return cause ? `${length.toPrecision(3)} ms at ${(start / 1000).toFixed(3)} s, ${cause}` : "";
  }

  /** @param {CanvasRenderingContext2D} context */
  drawPauses(context) {
    const scale = (this.canvas.clientWidth - NAME_WIDTH) / this.length;
    const y = AXIS_HEIGHT + this.tracks.length * TRACK_HEIGHT;

    if (!this.model.facts.pauses.length) return;
    context.fillStyle = cssColour("ink");
    context.fillText("Pauses", 12, y + TRACK_HEIGHT / 2);
    for (const [start, length, cause] of this.model.facts.pauses) {
      // A pause that is narrower than a pixel is drawn fainter, and throttling fills only part of its time.
      const strength = cause === "throttling" ? 0.3 : Math.min(0.25 + length * scale, 1);
      context.fillStyle = `hsl(${cause.startsWith("collection") ? 275 : 200} 70% 55% / ${strength})`;
      context.fillRect(NAME_WIDTH + start * scale, y, Math.max(length * scale, 1), TRACK_HEIGHT - 1);
    }
  }

  /** @param {MouseEvent} event */
  timeAt(event) {
    const share =
      (event.clientX - this.canvas.offsetLeft - NAME_WIDTH) / (this.canvas.clientWidth - NAME_WIDTH);
    return Math.round(Math.min(Math.max(share, 0), 1) * this.length);
  }

  /** @param {Filter} filter */
  weigh(filter) {
    const { model } = this;
    const { entry, start, length, [filter.sumsWeights ? "weight" : "samples"]: value } = model.moments;
    const threads = filter.chosen.thread
      ? []
      : model.labelsOf("thread", filter.event).slice(0, THREAD_TRACKS);
    const cellCount = Math.min(MOST_CELLS, Math.ceil(this.length / 20));
    const cellLength = this.length / cellCount;

    this.tracks = [filter.chosen.thread ?? 0, ...threads].map((label) => ({
      name: model.labels[label].replace(/^\[|( tid=\d+)?\]$/g, "") || "All threads",
      cells: new Float64Array(cellCount),
    }));
    for (let i = 0; i < entry.length; i++) {
      if (!model.keeps(filter, entry[i])) continue;
      const track = threads.indexOf(model.properties.thread[entry[i]]) + 1;
      const end = start[i] + Math.max(length[i], 1);
      for (
        let cell = Math.floor(start[i] / cellLength);
        cell < cellCount && cell * cellLength < end;
        cell++
      ) {
        const part =
          (value[i] * (Math.min(end, (cell + 1) * cellLength) - Math.max(start[i], cell * cellLength))) /
          (end - start[i]);
        this.tracks[0].cells[cell] += part;
        if (track) this.tracks[track].cells[cell] += part;
      }
    }
    const rows = this.tracks.length + Math.sign(model.facts.pauses.length);
    this.canvas.style.height = `${AXIS_HEIGHT + rows * TRACK_HEIGHT + 4}px`;
  }

  /** @param {CanvasRenderingContext2D} context */
  drawAxis(context) {
    const width = this.canvas.clientWidth - NAME_WIDTH;
    const least = (this.length * 80) / width;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);

    context.fillStyle = cssColour("faint");
    for (let time = 0; time < this.length - least / 2; time += step) {
      const x = NAME_WIDTH + (time * width) / this.length;
      context.fillRect(x, 4, 1, AXIS_HEIGHT - 4);
      context.fillText(`${Number((time / 1000).toFixed(4))} s`, x + 4, AXIS_HEIGHT / 2);
    }
    const [from, to] = (this.range ?? []).map((time) => (time / 1000).toFixed(2));
    context.fillStyle = cssColour(this.range ? "accent" : "faint");
    context.fillText(this.range ? `${from} to ${to} s` : "Drag to select a time", 12, AXIS_HEIGHT / 2);
  }

  draw() {
    if (this.canvas.hidden || this.canvas.clientWidth <= NAME_WIDTH) return;
    const context = beginDrawing(this.canvas);
    const { clientWidth, clientHeight } = this.canvas;
    const width = clientWidth - NAME_WIDTH;
    const hottestThread = Math.max(...this.tracks.slice(1).map((track) => Math.max(...track.cells)));

    context.font = "11px system-ui, sans-serif";
    this.drawAxis(context);
    this.tracks.forEach(({ name, cells }, index) => {
      const y = AXIS_HEIGHT + index * TRACK_HEIGHT;
      const hottest = index ? hottestThread : Math.max(...cells);
      context.fillStyle = cssColour(index ? "faint" : "ink");
      context.fillText(fitText(context, name, NAME_WIDTH - 20), 12, y + TRACK_HEIGHT / 2);
      cells.forEach((value, cell) => {
        const heat = value / hottest;
        const [left, right] = [cell, cell + 1].map((edge) =>
          Math.round(NAME_WIDTH + (edge * width) / cells.length),
        );
        context.fillStyle = value ? `hsl(${42 - 34 * heat} 92% 54% / ${0.15 + 0.85 * heat})` : "#8881";
        context.fillRect(left, y, right - left, TRACK_HEIGHT - 1);
      });
    });
    this.drawPauses(context);
    if (!this.range) return;
    const [left, right] = this.range.map((time) => NAME_WIDTH + (time * width) / this.length);
    context.strokeStyle = cssColour("accent");
    context.strokeRect(left, 0.5, right - left, clientHeight - 1);
    context.globalAlpha = 0.65;
    context.fillStyle = cssColour("paper");
    context.fillRect(NAME_WIDTH, AXIS_HEIGHT, left - NAME_WIDTH - 1, clientHeight);
    context.fillRect(right + 1, AXIS_HEIGHT, clientWidth, clientHeight);
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {boolean} whether it means anything here
   */
  press(event) {
    const size = Math.ceil(this.length / KEY_STEPS);
    const step = size * (Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft"));
    if (!step) return false;
    const [from, to] = this.range ?? [-step, size - step];
    const shift = event.shiftKey ? 0 : Math.min(Math.max(step, -from), this.length - to);
    const start = Math.max(from + shift, 0);
    this.select([start, Math.min(Math.max(to + (event.shiftKey ? step : shift), start + size), this.length)]);
    return true;
  }
}
