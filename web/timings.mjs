// The frame rate, and a chart of each stage's time.
import { byId, contextOf, element, setText } from './dom.mjs';

const STAGES = { 'Find faces': '#14b8a6', 'Find the person': '#f59e0b', Draw: '#818cf8' };
const FRAMES = 64;
const TEXT_EVERY_MS = 400;

export class Timings {
  /** @type {{ at: number, times: number[] }[]} */
  #frames = [];
  #written = -Infinity;
  #figures = Object.entries(STAGES).map(([name, colour]) => {
    const [term, figure] = [element('dt', {}, name), element('dd', {}, '–')];
    term.style.setProperty('--colour', colour);
    byId('stages').append(term, figure);
    return figure;
  });

  clear() {
    this.#frames = [];
    this.#written = -Infinity;
  }

  /**
   * @param {number[]} times Milliseconds, in the order of the stages.
   * @param {boolean} isLast Whether to bring the figures up to date in any case.
   */
  add(times, isLast) {
    const at = performance.now();
    this.#frames = [...this.#frames.slice(1 - FRAMES), { at, times }];
    this.#drawChart();
    if (!isLast && at < this.#written + TEXT_EVERY_MS) return;
    this.#written = at;
    const recent = this.#frames.slice(-FRAMES / 4);
    this.#figures.forEach((figure, stage) => {
      const sorted = recent.map((frame) => frame.times[stage]).sort((a, b) => a - b);
      figure.textContent = `${sorted[sorted.length >> 1].toFixed(1)} ms`;
    });
    setText('rate', recent.length > 1 ? ((1000 * (recent.length - 1)) / (at - recent[0].at)).toFixed(0) : '–');
    setText('unit', 'frames a second');
  }

  #drawChart() {
    const chart = /** @type {HTMLCanvasElement} */ (byId('chart'));
    const context = contextOf(chart);
    const totals = this.#frames.map(({ times }) => times.reduce((sum, ms) => sum + ms)).sort((a, b) => a - b);
    // A first frame, or a hiccup, runs off the top.
    const scale = chart.height / (1.6 * totals[Math.floor(0.75 * totals.length)] || 1);
    const width = chart.width / FRAMES;
    context.clearRect(0, 0, chart.width, chart.height);
    this.#frames.forEach(({ times }, i) => {
      let top = chart.height;
      Object.values(STAGES).forEach((colour, stage) => {
        context.fillStyle = colour;
        context.fillRect(i * width, (top -= times[stage] * scale), width - 2, times[stage] * scale);
      });
    });
  }
}
