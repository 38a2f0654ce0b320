// Turns values that arrive once a tick into values that change with every drawn frame.

import { Correction, difference, type FieldOptions } from "./correction.js";

export interface SmoothOptions extends FieldOptions {
  /** With `false`, the field waits at its newest value when frames are late. */
  extrapolate?: boolean;
}

/** What the frames so far say about every field that they did not change. */
export interface Horizon {
  /** Up to this tick, no change is waiting to be sent. */
  readonly settled: number;
  /** For how many ticks a field may be extrapolated. */
  readonly reach: number;
}

interface Sample {
  readonly tick: number;
  readonly value: number;
}

/** A field counts as moving, and may be extrapolated, after this many changes in a row. */
const MOVING = 3;

/** The recent values of one field. */
export class Track {
  readonly #samples: Sample[];
  readonly #correction = new Correction();
  /** The last tick at which the newest value is known to have held. */
  #heldUntil: number;
  #changesInARow = 0;
  /** The last drawing. `curve` is `value` without the correction. */
  #drawn: { time: number; tick: number; curve: number; value: number; horizon: Horizon } | undefined;

  constructor(tick: number, value: number) {
    this.#samples = [{ tick, value }];
    this.#heldUntil = tick;
  }

  /** Notes the value at `tick`. It held until the tick `since` or later, and its entity has had `changes` since. */
  add(tick: number, value: number, since: number, changes: number): void {
    const samples = this.#samples;
    const last = samples[samples.length - 1];
    const start = Math.min(Math.max(since, this.#heldUntil), tick);
    this.#heldUntil = tick;
    if (value === last.value) return;
    if (start > last.tick) samples.push({ tick: start, value: last.value });
    samples.push({ tick, value });
    // After a wait, a change is a movement only if the entity changed in most of those ticks.
    const goesOn = start === last.tick && start < tick && 2 * changes > tick - start;
    this.#changesInARow = goesOn ? this.#changesInARow + 1 : 1;
  }

  forgetBefore(tick: number): void {
    while (this.#samples.length > 2 && this.#samples[1].tick <= tick) this.#samples.shift();
  }

  /** The value to draw at `time`, when the drawn clock is at `tick`. `horizon` is a new object after each frame. */
  draw(time: number, tick: number, horizon: Horizon, options: SmoothOptions): number {
    const drawn = this.#drawn;
    if (drawn && drawn.horizon !== horizon) {
      this.#correction.add(drawn.curve, this.#curve(drawn.tick, horizon, options), drawn.time, options);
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
  #beyond(tick: number, { settled, reach }: Horizon, options: SmoothOptions): number {
    const samples = this.#samples;
    const last = samples[samples.length - 1];
    const hasStopped = Math.max(settled, this.#heldUntil) > last.tick;
    if (hasStopped || this.#changesInARow < MOVING || options.extrapolate === false) return last.value;
    const before = samples[samples.length - 2];
    const past = tick - last.tick;
    const back = 2 * (reach + Math.max(reach, last.tick - before.tick)) - past;
    const ahead = Math.min(past, reach, back);
    return ahead > 0 ? last.value + speed(before, last, options) * ahead : last.value;
  }
}

/** For each tick. A jump has none. */
function speed(from: Sample, to: Sample, options: SmoothOptions): number {
  const step = difference(to.value, from.value, options);
  return Math.abs(step) > (options.snap ?? Infinity) ? 0 : step / (to.tick - from.tick);
}
