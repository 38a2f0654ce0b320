/** In ticks. With two, one frame can be a whole tick late and nothing is guessed. */
const MIN_DELAY = 2;
/** The most that a bad link adds to the delay. */
const MAX_EXTRA_DELAY = 400;
/** The delay is long enough for this share of recent frames. Extrapolation covers the others. */
const ON_TIME = 0.95;
/** A frame's lateness counts for this long. */
const MEMORY = 8000;
/** So that one late frame among the first few does not set the delay. */
const MIN_FRAMES = 40;
/** The weight of a frame's lateness, so that a lasting delay is followed and a hiccup is not. */
const DRIFT = 0.05;
/** The drawn clock closes a gap in about this time, and changes its speed by at most this share. */
const [CATCH_UP, MAX_SPEED_CHANGE] = [1000, 0.2];
/** A drawn clock that is further behind than this jumps. */
const MAX_GAP = 1000;

/** Says which tick to draw, from the arrival times of frames. It never runs backwards. Times are in milliseconds. */
export class DrawClock {
  readonly period: number;
  /** The worst lateness of a recent frame. */
  worstLateness = 0;

  /** When tick 0 would have arrived. */
  #origin = Infinity;
  readonly #recent: { arrival: number; lateness: number }[] = [];
  /** The latenesses of `#recent`, in rising order. */
  readonly #sorted: number[] = [];
  #usualLateness = 0;
  #fixedDelay: number | undefined;
  #drawn: { time: number; tick: number } | undefined;

  constructor(tickRate: number) {
    this.period = 1000 / tickRate;
  }

  get delay(): number {
    const extra = Math.min(Math.max(this.#usualLateness - this.period, 0), MAX_EXTRA_DELAY);
    return this.#fixedDelay ?? MIN_DELAY * this.period + extra;
  }

  set delay(delay: number | undefined) {
    if (delay !== undefined && !Number.isFinite(delay)) {
      throw new TypeError(`room.delay must be a number of milliseconds or undefined, not ${delay}`);
    }
    this.#fixedDelay = delay;
  }

  /** Whether anything has been drawn by this clock. */
  get started(): boolean {
    return this.#drawn !== undefined;
  }

  note(tick: number, arrival: number): void {
    const origin = arrival - tick * this.period;
    const lateness = origin - this.#origin;
    this.#origin = lateness < 0 ? origin : this.#origin + Math.min(lateness, this.period) * DRIFT;
    this.#remember(arrival, Math.max(lateness, 0));
  }

  /** A new connection may be slower than the last. */
  reset(): void {
    this.#origin = Infinity;
  }

  tickAt(time: number): number {
    const goal = (time - this.#origin - this.delay) / this.period;
    this.#drawn ??= { time, tick: goal };
    const drawn = this.#drawn;
    const elapsed = time - drawn.time;
    if (elapsed <= 0) return drawn.tick;
    const gap = (goal - drawn.tick) * this.period - elapsed;
    const most = elapsed * MAX_SPEED_CHANGE;
    const closed = gap > MAX_GAP ? gap : Math.min(Math.max(gap * Math.min(elapsed / CATCH_UP, 1), -most), most);
    drawn.time = time;
    drawn.tick += (elapsed + closed) / this.period;
    return drawn.tick;
  }

  #remember(arrival: number, lateness: number): void {
    const [recent, sorted] = [this.#recent, this.#sorted];
    recent.push({ arrival, lateness });
    const place = sorted.findIndex((each) => each > lateness);
    sorted.splice(place < 0 ? sorted.length : place, 0, lateness);
    while (recent[0].arrival < arrival - MEMORY) {
      sorted.splice(sorted.indexOf(recent[0].lateness), 1);
      recent.shift();
    }
    const mayBeLate = Math.floor(Math.max(sorted.length, MIN_FRAMES) * (1 - ON_TIME));
    this.#usualLateness = sorted[sorted.length - 1 - mayBeLate] ?? 0;
    this.worstLateness = sorted[sorted.length - 1];
  }
}
