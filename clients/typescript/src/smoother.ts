import { DrawClock } from "./draw_clock.js";
import { type Horizon, type SmoothOptions, Track } from "./track.js";
import type { Fields, Frame } from "./wire.js";

/** In milliseconds, the longest that a field is extrapolated. */
const MAX_REACH = 250;
/** In milliseconds, how much longer than the delay old values are kept, and the most that one change is spread over. */
const HISTORY = 1000;

/** Draws the fields of a mirror a little in the past, where it knows the values on both sides. */
export class Smoother {
  readonly clock: DrawClock;

  /** Only the fields that have been asked for. */
  readonly #tracks = new WeakMap<object, Map<string, Track>>();
  #horizon: Horizon = { frames: 0, settled: 0, reach: 0 };
  #tick = 0;
  #wasPartial = false;

  constructor(tickRate: number) {
    this.clock = new DrawClock(tickRate);
  }

  /** Takes a frame that the mirror has applied. `find` gives an entity, or the state, by id. */
  note(frame: Frame, now: number, find: (id: number) => Fields | undefined): void {
    const { clock } = this;
    if (frame.room) clock.reset();
    clock.note(frame.tick, now);
    for (const part of [frame.whole, frame.change]) {
      for (const id in part) {
        const target = find(Number(id));
        const countsChanges = frame.reportsStops && part === frame.change;
        if (target) this.#noteEntity(target, frame, countsChanges ? (frame.skipped?.[id] ?? 0) + 1 : undefined);
      }
    }
    // Where silence can also mean that all has stopped, a guess goes no further than frames have been late.
    const reach = frame.reportsStops ? MAX_REACH : Math.min(clock.worstLateness - clock.period, MAX_REACH);
    const { frames, settled } = this.#horizon;
    this.#horizon = { frames: frames + 1, settled: frame.partial ? settled : frame.tick, reach: reach / clock.period };
    this.#tick = frame.tick;
    this.#wasPartial = frame.partial === true;
  }

  /** No frame will follow, so nothing is late. */
  stop(): void {
    this.#horizon = { ...this.#horizon, settled: Infinity, reach: 0 };
  }

  draw(target: Fields, name: string, options: SmoothOptions, now: number): number {
    let tracks = this.#tracks.get(target);
    if (!tracks) {
      tracks = new Map();
      this.#tracks.set(target, tracks);
    }
    let track = tracks.get(name);
    if (!track) {
      track = new Track(this.#tick, numberIn(target, name));
      tracks.set(name, track);
    }
    return track.draw(now, this.clock.tickAt(now), this.#horizon, options);
  }

  /** The tick that the player is looking at. A program that smooths nothing draws the latest. */
  seen(now: number): number {
    return this.clock.started ? Math.max(Math.round(this.clock.tickAt(now) * 100) / 100, 0) : this.#tick;
  }

  #noteEntity(target: Fields, { tick, room }: Frame, changes: number | undefined): void {
    const tracks = this.#tracks.get(target);
    if (!tracks) return;
    const { period, delay } = this.clock;
    // Only changes are sent, so unless the entity has had to wait, it stood still until the tick before this.
    const hasWaited = (changes ?? 1) > 1 || this.#wasPartial || room !== undefined;
    const since = hasWaited ? Math.max(this.#horizon.settled, tick - HISTORY / period) : tick - 1;
    const arrival = { frames: this.#horizon.frames + 1, tick, since, changes };
    for (const [name, track] of tracks) {
      const value = target[name];
      if (typeof value !== "number") {
        tracks.delete(name);
        continue;
      }
      track.add(value, arrival);
      track.forgetBefore(tick - (delay + HISTORY) / period);
    }
  }
}

export function numberIn(fields: Fields, name: string): number {
  const value = fields[name];
  if (typeof value !== "number") throw new TypeError(`cannot smooth "${name}": it is ${String(value)}, not a number`);
  return value;
}
