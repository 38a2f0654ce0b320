import { copyOf } from "./copy.js";
import type { Fields } from "./wire.js";

/** Arguments, with the time at which they were given and the tick that was being drawn. */
export interface Reading {
  readonly args: Fields;
  readonly time: number;
  readonly seen: number;
}

const isPressed = (value: unknown) => value !== undefined && value !== null && value !== false;

/** Turns the controls of each drawn frame into the arguments of each tick, so that no press is lost or repeated. */
export class Controls {
  readonly #maxTaps: number;
  #held: Reading = { args: {}, time: 0, seen: 0 };
  /** The fields that only the last update pressed, with what they were before. Each may be a single press. */
  readonly #fresh = new Map<string, unknown>();
  /** The pressed fields that no input has carried, and no tap will. */
  readonly #unsent = new Set<string>();
  /** Each goes with one input. A whole one is an earlier update, and takes the place of the held arguments. */
  #taps: (Reading & { isWhole: boolean })[] = [];

  constructor(maxTaps: number) {
    this.#maxTaps = maxTaps;
  }

  /** Takes the controls as they are now. If that ends a press that no input has carried, the last update is a tap. */
  hold(reading: Reading): void {
    const [before, args] = [this.#held, copyOf(reading.args)];
    if ([...this.#unsent].some((name) => !isPressed(args[name]))) {
      this.#queue(before, true);
      this.#unsent.clear();
    }
    this.#fresh.clear();
    for (const name in args) {
      if (!isPressed(args[name]) || isPressed(before.args[name])) continue;
      this.#fresh.set(name, before.args[name]);
      this.#unsent.add(name);
    }
    this.#held = { ...reading, args };
  }

  /** Returns false, and drops it, if too many are waiting. */
  tap(reading: Reading): boolean {
    return this.#queue({ ...reading, args: copyOf(reading.args) }, false);
  }

  dropTapsBefore(time: number): void {
    this.#taps = this.#taps.filter((tap) => tap.time >= time);
  }

  /** What the next input carries. The caller may change `args`. */
  next(): Reading {
    const [tap] = this.#taps;
    const args = tap?.isWhole ? tap.args : { ...this.#heldArgs(), ...tap?.args };
    return { ...(tap ?? this.#held), args: copyOf(args) };
  }

  /** Notes that what `next` gave has gone. */
  advance(): void {
    if (!this.#taps.shift()?.isWhole) this.#unsent.clear();
  }

  #queue(reading: Reading, isWhole: boolean): boolean {
    if (this.#taps.length >= this.#maxTaps) return false;
    this.#taps.push({ ...reading, isWhole });
    return true;
  }

  /** One input carries a fresh press, however many go in that update. */
  #heldArgs(): Fields {
    const args = { ...this.#held.args };
    for (const [name, before] of this.#fresh) {
      if (this.#unsent.has(name)) continue;
      if (before === undefined) delete args[name];
      else args[name] = before;
    }
    return args;
  }
}
