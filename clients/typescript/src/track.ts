// Turns values that arrive once a tick into values that change with every drawn frame.

import { Correction, difference, type FieldOptions } from "./correction.js";

export interface SmoothOptions extends FieldOptions {
  /** With `false`, the field waits at its newest value when frames are late. */
  extrapolate?: boolean;
}

export function checkSmoothOptions(options: SmoothOptions): void {
  if (typeof options !== "object" || options === null) {
    throw new TypeError(`the options of smooth must be an object such as { snap: 100 }, not ${String(options)}`);
  }
  for (const name in options) {
    if (name === "snap" || name === "wrap" || name === "extrapolate") continue;
    throw new TypeError(`smooth has no option "${name}"; there are: snap, wrap, extrapolate`);
  }
}

/** What the frames so far say about every field that they did not change. */
export interface Horizon {
  /** How many frames have come. */
  readonly frames: number;
  /** Up to this tick, no change is waiting to be sent. */
  readonly settled: number;
  /** For how many ticks a field may be extrapolated. */
  readonly reach: number;
}

/** A frame that has changes to an entity. */
export interface Arrival {
  /** How many frames have come, with this one. */
  readonly frames: number;
  readonly tick: number;
  /** The entity was as before until this tick, or later. */
  readonly since: number;
  /** In how many ticks it has changed since then, if the frame says so. */
  readonly changes: number | undefined;
}

interface Sample {
  readonly tick: number;
  readonly value: number;
  /** In how many ticks, at most, the field has changed since the sample before. */
  readonly steps: number;
}

/** A frame counts no more changes than this, so it may mean more. */
const MAX_CHANGES = 16;
/** A field counts as moving, and may be extrapolated, after this many changes in a row. */
const MOVING = 3;
/** A moving field has stopped once it is absent for `PATIENCE` times the longest of its last `WAITS` waits. */
const [PATIENCE, WAITS] = [1.5, 4];

/** The recent values of one field. */
export class Track {
  readonly #samples: Sample[];
  readonly #correction = new Correction();
  /** The last tick at which the newest value is known to have held. */
  #heldUntil: number;
  #changesInARow = 0;
  /** The count of frames at the last change, and how many frames each of the last changes in a row took to come. */
  #changedAt = 0;
  #waits: number[] = [];
  /** The last drawing. `curve` is `value` without the correction. */
  #drawn: { time: number; tick: number; curve: number; value: number; horizon: Horizon } | undefined;

  constructor(tick: number, value: number) {
    this.#samples = [{ tick, value, steps: 1 }];
    this.#heldUntil = tick;
  }

  add(value: number, { frames, tick, since, changes }: Arrival): void {
    const samples = this.#samples;
    const last = samples[samples.length - 1];
    const start = Math.min(Math.max(since, this.#heldUntil), tick);
    this.#heldUntil = tick;
    if (value === last.value) return;
    if (start > last.tick) samples.push({ tick: start, value: last.value, steps: 1 });
    const steps = changes === MAX_CHANGES ? tick - last.tick : (changes ?? tick - start);
    samples.push({ tick, value, steps: Math.max(steps, 1) });
    // After a wait, a change is a movement only if the entity changed in most of those ticks.
    const goesOn = start === last.tick && start < tick && 2 * (changes ?? 1) > tick - start;
    this.#changesInARow = goesOn ? this.#changesInARow + 1 : 1;
    this.#waits = goesOn ? [...this.#waits.slice(1 - WAITS), frames - this.#changedAt] : [];
    this.#changedAt = frames;
  }

  forgetBefore(tick: number): void {
    while (this.#samples.length > MOVING && this.#samples[1].tick <= tick) this.#samples.shift();
  }

  /** The value to draw at `time`, when the drawn clock is at `tick`. `horizon` is a new object after each frame. */
  draw(time: number, tick: number, horizon: Horizon, options: SmoothOptions): number {
    const drawn = this.#drawn;
    if (drawn && drawn.horizon !== horizon) {
      // After a wait, a guess can be wrong by all the steps in it.
      const snap = (options.snap ?? Infinity) * this.#samples[this.#samples.length - 1].steps;
      const better = this.#curve(drawn.tick, horizon, options);
      this.#correction.add(drawn.curve, better, drawn.time, { snap, wrap: options.wrap });
    }
    const curve = this.#curve(tick, horizon, options);
    let correction = this.#correction.at(time);
    if (drawn && correction !== 0 && (this.#changesInARow < MOVING || options.extrapolate === false)) {
      // Only ever towards the curve, so that a score is never drawn at a value beyond those that it had.
      const before = difference(drawn.value, curve, options);
      correction = Math.min(Math.max(correction, Math.min(before, 0)), Math.max(before, 0));
    }
    this.#drawn = { time, tick, curve, value: curve + correction, horizon };
    return curve + correction;
  }

  #curve(tick: number, horizon: Horizon, options: SmoothOptions): number {
    const samples = this.#samples;
    let index = samples.length - 1;
    if (tick >= samples[index].tick) return this.#beyond(tick, horizon, options);
    while (index > 0 && samples[index - 1].tick > tick) index--;
    if (index === 0) return samples[0].value;
    const from = samples[index - 1];
    return from.value + speed(from, samples[index], options) * (tick - from.tick);
  }

  /** Goes on for `reach`, waits, and then returns: with no word from the server, the field may well have stopped. */
  #beyond(tick: number, { frames, settled, reach }: Horizon, options: SmoothOptions): number {
    const samples = this.#samples;
    const last = samples[samples.length - 1];
    const hasStopped = Math.max(settled, this.#heldUntil) > last.tick;
    if (hasStopped || this.#changesInARow < MOVING || options.extrapolate === false) return last.value;
    // While entities wait for the budget, no frame says that one has stopped. Only its own rhythm does.
    if (frames - this.#changedAt >= Math.floor(PATIENCE * Math.max(...this.#waits))) return last.value;
    const [earlier, before] = [samples[samples.length - 3], samples[samples.length - 2]];
    const past = tick - last.tick;
    const back = 2 * (reach + Math.max(reach, last.tick - before.tick)) - past;
    const ahead = Math.min(past, reach, back);
    if (ahead <= 0) return last.value;
    return last.value + agreed(speed(earlier, before, options), speed(before, last, options)) * ahead;
  }
}

/** For each tick. A jump has none. */
function speed(from: Sample, to: Sample, options: SmoothOptions): number {
  const change = difference(to.value, from.value, options);
  return Math.abs(change) / to.steps > (options.snap ?? Infinity) ? 0 : change / (to.tick - from.tick);
}

/** The smaller of two speeds, so that a teleport is not taken for one. Opposite speeds give none. */
function agreed(first: number, second: number): number {
  if (first * second <= 0) return 0;
  return Math.abs(first) < Math.abs(second) ? first : second;
}
