// The timeline of the page, and the words for times and sizes.
const AXIS_HEIGHT = 22;
const CURVE_HEIGHT = 46;
const MOST_LANES_HEIGHT = 380;

/** Three figures and a unit, as the reports in the terminal have them. */
function scaled(value, base, units) {
  let unit = 0;
  let rest = value;
  for (; rest >= 1000 && unit < units.length - 1; unit++) rest /= base;
  return `${
    rest < 1000 && unit > 0
      ? Number(rest)
          .toPrecision(3)
          .replace(/^1\.00e\+3$/, "1000")
      : Math.round(rest)
  } ${units[unit]}`;
}

function duration(us) {
  const seconds = Math.floor(us / 1e6);
  const pair = (count, large, small) =>
    `${Math.floor(count / 60)}${large} ${String(count % 60).padStart(2, "0")}${small}`;
  if (seconds < 60) return scaled(us, 1000, ["us", "ms", "s"]);
  return seconds < 3600 ? pair(seconds, "m", "s") : pair(Math.floor(seconds / 60), "h", "m");
}

function size(kb) {
  return scaled(kb, 1024, ["KiB", "MiB", "GiB", "TiB"]);
}

/** The sum of a weight over the running steps, as [time, sum] at each change. */
function curve(steps, weight) {
  const changes = steps.flatMap((step) => [
    [step.start, weight(step)],
    [step.end, -weight(step)],
  ]);
  let sum = 0;
  let peak = 0;
  changes.sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  for (const change of changes) {
    sum += change[1];
    change[1] = sum;
    peak = Math.max(peak, sum);
  }
  return { changes, peak };
}

/** Draws steps, which are in the order of their starts, on a canvas that can be zoomed. */
class Timeline {
  constructor(canvas, steps, length, choose) {
    Object.assign(this, { canvas, steps, choose, length: Math.max(length, 1), from: 0 });
    this.to = this.length;
    this.jobs = curve(steps, () => 1);
    this.memory = curve(steps, (step) => step.memory);
    const ends = [];
    for (const step of steps) {
      const free = ends.findIndex((end) => end <= step.start);
      step.lane = free < 0 ? ends.length : free;
      ends[step.lane] = step.end;
    }
    this.laneHeight = Math.min(26, MOST_LANES_HEIGHT / ends.length);
    this.lanesEnd = AXIS_HEIGHT + this.laneHeight * ends.length;
    canvas.style.height = `${this.lanesEnd + 2 * CURVE_HEIGHT + 12}px`;
    this.listen();
    new ResizeObserver(() => this.draw()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
  }

  x(time) {
    return ((time - this.from) / (this.to - this.from)) * this.width;
  }

  time(x) {
    return this.from + (x / this.width) * (this.to - this.from);
  }

  view(from, span) {
    const kept = Math.min(Math.max(span, 100), this.length);
    this.from = Math.min(Math.max(from, 0), this.length - kept);
    this.to = this.from + kept;
    this.draw();
  }

  zoom(factor, at) {
    const middle = this.chosen ? (this.chosen.start + this.chosen.end) / 2 : -1;
    const around =
      at ?? (middle > this.from && middle < this.to ? middle : (this.from + this.to) / 2);
    this.view(around - (around - this.from) / factor, (this.to - this.from) / factor);
  }

  /** Marks a step, and moves or zooms only as far as is needed to see it. */
  show(step) {
    const span = Math.min(this.to - this.from, (step.end - step.start) * 200);
    this.chosen = step;
    if (span < this.to - this.from || step.end < this.from || step.start > this.to)
      this.view((step.start + step.end - span) / 2, span);
    else this.draw();
  }

  stepAt({ offsetX, offsetY }) {
    const lane = Math.floor((offsetY - AXIS_HEIGHT) / this.laneHeight);
    const within = (slack) =>
      this.steps.find(
        (step) =>
          step.lane === lane &&
          step.start <= this.time(offsetX + slack) &&
          step.end >= this.time(offsetX - slack),
      );
    return within(0) ?? within(2);
  }

  onKey(event) {
    const shown = this.matches ? this.steps.filter((step) => this.matches.has(step)) : this.steps;
    const next = (by) => shown[shown.indexOf(this.chosen) + by] ?? shown[0];
    const action = {
      "+": () => this.zoom(2),
      "=": () => this.zoom(2),
      "-": () => this.zoom(0.5),
      0: () => this.view(0, this.length),
      ArrowRight: () => shown.length && this.choose(next(1)),
      ArrowLeft: () => shown.length && this.choose(next(-1)),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  listen() {
    const on = (type, listener) => this.canvas.addEventListener(type, listener, { passive: false });
    let drag = null;
    on("keydown", (event) => this.onKey(event));
    on("pointerdown", (event) => {
      drag = { x: event.offsetX, time: this.time(event.offsetX), moved: false };
      this.canvas.setPointerCapture(event.pointerId);
    });
    on("pointermove", (event) => {
      const step = drag ? null : this.stepAt(event);
      this.canvas.title = step ? `${step.name}, ${duration(step.end - step.start)}` : "";
      this.canvas.style.cursor = step ? "pointer" : "grab";
      if (!drag || (!drag.moved && Math.abs(event.offsetX - drag.x) < 4)) return;
      drag.moved = true;
      this.view(this.from + drag.time - this.time(event.offsetX), this.to - this.from);
    });
    on("pointerup", (event) => {
      const step = drag && !drag.moved && this.stepAt(event);
      drag = null;
      if (step) this.choose(step);
    });
    on("pointercancel", () => {
      drag = null;
    });
    on("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(Math.exp(-event.deltaY / 300), this.time(event.offsetX));
    });
  }

  drawAxis(pen, color) {
    const least = ((this.to - this.from) * 90) / this.width;
    const power = 10 ** Math.floor(Math.log10(least));
    const tick = power * [1, 2, 5, 10].find((factor) => power * factor >= least);
    const digits = Math.max(0, 6 - Math.floor(Math.log10(tick)));
    for (let count = Math.ceil(this.from / tick); count * tick <= this.to; count++) {
      const x = Math.round(this.x(count * tick));
      pen.fillStyle = color("line");
      pen.fillRect(x, 2, 1, this.canvas.clientHeight);
      pen.fillStyle = color("faint");
      pen.fillText(`${((count * tick) / 1e6).toFixed(digits)} s`, x + 4, 9);
    }
  }

  drawSteps(pen, color) {
    const fills = { step: color("step"), critical: color("critical"), failed: color("failed") };
    const ink = color("ink");
    const height = Math.max(this.laneHeight - 2, 1);
    for (const step of this.steps) {
      if (step.end < this.from || step.start > this.to) continue;
      const left = Math.max(this.x(step.start), 0);
      const width = Math.min(this.x(step.end), this.width) - left;
      const top = AXIS_HEIGHT + step.lane * this.laneHeight;
      pen.globalAlpha = this.matches && !this.matches.has(step) ? 0.18 : 1;
      pen.fillStyle = fills[step.kind];
      pen.fillRect(
        left,
        top,
        width > 3 ? width - 1 : Math.max(width, step.kind === "step" ? 0.3 : 1),
        height,
      );
      if (width < 32 || height < 12) continue;
      const room = Math.floor((width - 8) / 7.3);
      const label = step.output.split("/").pop() || step.name;
      pen.fillStyle = ink;
      pen.fillText(
        label.length > room ? `${label.slice(0, room - 1)}…` : label,
        left + 4,
        top + height / 2,
        width - 8,
      );
    }
    pen.globalAlpha = 1;
    if (!this.chosen) return;
    const { start, end, lane } = this.chosen;
    pen.strokeStyle = ink;
    pen.lineWidth = 2;
    pen.strokeRect(
      this.x(start),
      AXIS_HEIGHT + lane * this.laneHeight,
      this.x(end) - this.x(start),
      height,
    );
  }

  /** Each column of pixels shows the most that it covers. */
  drawCurve(pen, { changes, peak }, bottom, fill) {
    let at = 0;
    let level = 0;
    pen.fillStyle = fill;
    pen.globalAlpha = 0.55;
    for (let x = -1; x < this.width; x++) {
      let most = level;
      for (const until = this.time(x + 1); at < changes.length && changes[at][0] < until; at++) {
        level = changes[at][1];
        most = Math.max(most, level);
      }
      pen.fillRect(x, bottom, 1, (-most / (peak || 1)) * (CURVE_HEIGHT - 18));
    }
    pen.globalAlpha = 1;
  }

  draw() {
    const { canvas } = this;
    const pen = canvas.getContext("2d");
    const style = getComputedStyle(canvas);
    const color = (name) => style.getPropertyValue(`--${name}`);
    this.width = Math.max(canvas.clientWidth, 1);
    canvas.width = this.width * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    canvas.dataset.span = this.to - this.from;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px ui-monospace, monospace";
    pen.textBaseline = "middle";
    this.drawAxis(pen, color);
    this.drawSteps(pen, color);
    const curves = [
      [this.jobs, "link", `running jobs, up to ${this.jobs.peak}`],
      [
        this.memory,
        "memory",
        this.memory.peak ? `memory, up to ${size(this.memory.peak)}` : "memory was not recorded",
      ],
    ];
    curves.forEach(([values, fill, title], index) => {
      const top = this.lanesEnd + 6 + index * (CURVE_HEIGHT + 2);
      this.drawCurve(pen, values, top + CURVE_HEIGHT, color(fill));
      pen.fillStyle = color("faint");
      pen.fillText(title, 4, top + 9);
    });
  }
}

globalThis.tracewire = { Timeline, duration, size };
