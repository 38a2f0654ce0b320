import { Correction, type FieldOptions } from "./correction.js";
import type { Fields, Frame } from "./wire.js";

/** Does to `state` what the room's handler does to the entity for one input. `dt` is in seconds. */
export type Step<State, Args> = (state: State, args: Args, dt: number) => void;

export interface PredictOptions {
  /** The fields whose corrections are blended in, and how each moves. By default `x`, `y` and `z`. */
  smooth?: Record<string, FieldOptions>;
}

/** Runs the player's inputs on a copy of its entity, ahead of the server. */
export interface Prediction<State = Fields, Args = Fields> {
  /** False once it was stopped, the entity has left, or the room has ended. */
  readonly active: boolean;
  /** Call it once for each drawn frame. Sends `args` for each tick that has passed, and returns the state to draw. */
  update(args: Args): State;
  stop(): void;
}

/** A room's way to the server. It outlives each of the room's predictions, since the numbers must keep rising. */
export interface InputLine {
  readonly tickRate: number;
  now(): number;
  /** Returns the number that the input got, or undefined if it could not be sent. */
  send(input: string, args: Fields): number | undefined;
}

const DEFAULT_SMOOTH = { x: {}, y: {}, z: {} };
/** In milliseconds, the most of a pause between two updates that is made up for. */
const MAX_PAUSE = 250;
/** With this many seconds of input unapplied, the entity waits for the server. */
const MAX_UNAPPLIED_SECONDS = 2;
/** In milliseconds, how often an input is sent even so. */
const PROBE_INTERVAL = 1000;

const isObject = (value: unknown): value is Fields => typeof value === "object" && value !== null;

/** Of JSON values. It is several times as fast as `structuredClone`. */
function copyOf<Value>(value: Value): Value {
  if (!isObject(value)) return value;
  if (Array.isArray(value)) return value.map(copyOf) as Value;
  const copy: Fields = { ...value };
  for (const key in copy) if (isObject(copy[key])) copy[key] = copyOf(copy[key]);
  return copy as Value;
}

function smoothedFields(options: PredictOptions): [string, FieldOptions, Correction][] {
  const { smooth = DEFAULT_SMOOTH, ...others } = options;
  const [unknown] = Object.keys(others);
  if (unknown) throw new TypeError(`predict has no option "${unknown}"; there is: smooth`);
  if (!isObject(smooth) || !Object.values(smooth).every(isObject)) {
    throw new TypeError('the option "smooth" must be an object such as { x: { snap: 100 }, angle: { wrap: 360 } }');
  }
  return Object.entries(smooth).map(([name, field]) => [name, field, new Correction()]);
}

export class Predictor implements Prediction {
  active = true;
  readonly entity: Fields;
  /** What the last update returned. */
  drawn: Fields | undefined;

  readonly #input: string;
  readonly #step: Step<Fields, Fields>;
  readonly #line: InputLine;
  readonly #smoothed: ReturnType<typeof smoothedFields>;
  #unapplied: { number: number; args: Fields }[] = [];
  /** The entity after all of those inputs. A frame makes it stale. */
  #state: Fields | undefined;
  /** The flags that were true in an update, and that no input has carried yet. */
  #taps: Record<string, true> = {};
  /** The part of a tick that has passed since the last input. */
  #fraction = 0;
  #sentAt = 0;
  /** Of the last update. `guess` is what it drew, without corrections. */
  #last: { time: number; args: Fields; guess: Fields } | undefined;

  constructor(entity: Fields, input: string, step: Step<Fields, Fields>, options: PredictOptions, line: InputLine) {
    if (typeof input !== "string") throw new TypeError(`predict needs the name of an input, not ${String(input)}`);
    if (typeof step !== "function") throw new TypeError(`predict needs a step function, not ${String(step)}`);
    this.entity = entity;
    this.#input = input;
    this.#step = step;
    this.#line = line;
    this.#smoothed = smoothedFields(options);
  }

  stop(): void {
    this.active = false;
    this.#unapplied = [];
    this.drawn = this.#state = this.#last = undefined;
  }

  /** Takes a frame that the mirror has applied. */
  note({ room, input = 0 }: Frame): void {
    // A snapshot comes on a new connection. What was on its way over the old one is lost.
    this.#unapplied = room ? [] : this.#unapplied.filter(({ number }) => number > input);
    this.#state = undefined;
  }

  update(args: Fields): Fields {
    if (!isObject(args) || Array.isArray(args)) {
      throw new TypeError(`update needs the arguments of "${this.#input}" as an object, not ${String(args)}`);
    }
    if (!this.active) return this.entity;
    const time = this.#line.now();
    // A flag that has only just become true may be a single press, so one input carries it, however many go now.
    const steady = { ...args };
    for (const name in args) {
      if (args[name] !== true) continue;
      this.#taps[name] = true;
      steady[name] = this.#last?.args[name] === true;
    }
    this.#correct(steady);

    const pause = Math.min(time - (this.#last?.time ?? time), MAX_PAUSE);
    let due = this.#fraction + (pause * this.#line.tickRate) / 1000;
    // An input that cannot go stays due, so that the entity stands still where its step would end.
    while (due >= 1 && this.#send(steady)) due -= 1;
    this.#fraction = Math.min(due, 1);

    const guess = this.#guess(steady);
    this.#last = { time, args: { ...args }, guess };
    this.drawn = { ...guess };
    for (const [name, , correction] of this.#smoothed) {
      const value = guess[name];
      if (typeof value === "number") this.drawn[name] = value + correction.at(time);
    }
    return this.drawn;
  }

  /** A frame, or other arguments, change what the last update should have drawn. */
  #correct(args: Fields): void {
    if (!this.#last) return;
    const { time, guess } = this.#last;
    const better = this.#guess(args);
    for (const [name, options, correction] of this.#smoothed) {
      const [guessed, actual] = [guess[name], better[name]];
      if (typeof guessed === "number" && typeof actual === "number") correction.add(guessed, actual, time, options);
    }
  }

  #send(given: Fields): boolean {
    const { tickRate } = this.#line;
    const isFull = this.#unapplied.length >= MAX_UNAPPLIED_SECONDS * tickRate;
    // The server may have dropped them all, so one more goes now and then: its number would settle the others.
    if (isFull && this.#line.now() < this.#sentAt + PROBE_INTERVAL) return false;
    const args = { ...given, ...this.#taps };
    const number = this.#line.send(this.#input, args);
    if (number === undefined) return false;
    const state = this.#replayed();
    if (isFull) this.#unapplied.shift();
    this.#unapplied.push({ number, args: copyOf(args) });
    this.#taps = {};
    this.#sentAt = this.#line.now();
    this.#step(state, args, 1 / tickRate);
    return true;
  }

  #replayed(): Fields {
    if (this.#state) return this.#state;
    const state = copyOf(this.entity);
    for (const { args } of this.#unapplied) this.#step(state, copyOf(args), 1 / this.#line.tickRate);
    this.#state = state;
    return state;
  }

  /** Takes the part of the next step that has passed, so that the entity answers before its input has even gone. */
  #guess(args: Fields): Fields {
    const state = copyOf(this.#replayed());
    if (this.#fraction > 0) this.#step(state, { ...args, ...this.#taps }, this.#fraction / this.#line.tickRate);
    return state;
  }
}
