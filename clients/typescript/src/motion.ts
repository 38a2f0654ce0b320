// Turns values that arrive once a tick into values that change with every drawn frame.

export interface SmoothOptions {
  /** A step longer than this in one tick is a jump, and is not drawn as a movement. */
  snap?: number;
  /** The field is an angle with this period, and turns the short way round. */
  wrap?: number;
}

/** The weight of a frame's lateness, so that a lasting delay is followed and a hiccup is not. */
const DRIFT = 0.05;

/** Estimates the server's current tick from the arrival times of frames. Times are in milliseconds. */
export class TickClock {
  readonly #period: number;
  /** When tick 0 would have arrived. */
  #origin = Infinity;

  constructor(tickRate: number) {
    this.#period = 1000 / tickRate;
  }

  note(tick: number, arrival: number): void {
    const origin = arrival - tick * this.#period;
    const lateness = origin - this.#origin;
    this.#origin = lateness < 0 ? origin : this.#origin + Math.min(lateness, this.#period) * DRIFT;
  }

  /** A new connection may be slower than the last. */
  reset(): void {
    this.#origin = Infinity;
  }

  tickAt(time: number): number {
    return (time - this.#origin) / this.#period;
  }
}

interface Sample {
  tick: number;
  value: number;
}

/** The recent values of one field. */
export class Track {
  readonly #samples: Sample[];

  constructor(tick: number, value: number) {
    this.#samples = [{ tick, value }];
  }

  /** Forgets what came before the tick `oldest`. */
  add(tick: number, value: number, oldest: number): void {
    const samples = this.#samples;
    const last = samples[samples.length - 1];
    // Only changes are sent, so the field stood still until the tick before this.
    if (last.tick < tick - 1) samples.push({ tick: tick - 1, value: last.value });
    samples.push({ tick, value });
    while (samples.length > 2 && samples[1].tick <= oldest) samples.shift();
  }

  /** It never extrapolates past the newest value. */
  at(tick: number, { snap = Infinity, wrap }: SmoothOptions): number {
    const samples = this.#samples;
    const next = samples.findIndex((sample) => sample.tick > tick);
    if (next <= 0) return samples[next === 0 ? 0 : samples.length - 1].value;
    const from = samples[next - 1];
    const to = samples[next];
    let step = to.value - from.value;
    if (wrap) step -= wrap * Math.round(step / wrap);
    if (Math.abs(step) > snap) return from.value;
    return from.value + (step * (tick - from.tick)) / (to.tick - from.tick);
  }
}
