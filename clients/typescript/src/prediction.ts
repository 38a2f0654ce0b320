import { Controls, type Reading } from "./controls.js";
import { copyOf, isObject } from "./copy.js";
import { Correction, type FieldOptions } from "./correction.js";
import { checkSmoothOptions } from "./track.js";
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
  /** Adds `args` to exactly one input, such as a shot. Returns false if too many are waiting, or it is not active. */
  once(args: Partial<Args>): boolean;
  stop(): void;
}

/** A room's way to the server. It outlives each of the room's predictions, since the numbers must keep rising. */
export interface InputLine {
  readonly tickRate: number;
  now(): number;
  /** The tick that is being drawn. */
  seen(): number;
  /** Returns the number that the input got, or undefined if it could not be sent. */
  send(input: string, args: Fields, seen: number): number | undefined;
}

const DEFAULT_SMOOTH = { x: {}, y: {}, z: {} };
/** In milliseconds, the most of a pause between two updates that is made up for. */
const MAX_PAUSE = 250;
/** As many taps may wait as there are ticks in that pause, or this many if that is more. */
const MIN_TAPS = 4;
/** With this many seconds of input unapplied, the entity waits for the server. */
const MAX_UNAPPLIED_SECONDS = 2;
/** In milliseconds, how often an input is sent even so. */
const PROBE_INTERVAL = 1000;

type SmoothedFields = Map<string, { options: FieldOptions; correction: Correction }>;

const isRecord = (value: unknown): value is Fields => isObject(value) && !Array.isArray(value);

function smoothedFields(options: PredictOptions): SmoothedFields {
  const { smooth = DEFAULT_SMOOTH, ...others } = options;
  const [unknown] = Object.keys(others);
  if (unknown) throw new TypeError(`predict has no option "${unknown}"; there is: smooth`);
  if (!isObject(smooth) || !Object.values(smooth).every(isObject)) {
    throw new TypeError('the option "smooth" must be an object such as { x: { snap: 100 }, angle: { wrap: 360 } }');
  }
  Object.values(smooth).forEach(checkSmoothOptions);
  return new Map(Object.entries(smooth).map(([name, options]) => [name, { options, correction: new Correction() }]));
}

export class Predictor implements Prediction {
  active = true;
  readonly entity: Fields;
  /** What the last update returned. */
  drawn: Fields | undefined;

  readonly #input: string;
  readonly #step: Step<Fields, Fields>;
  readonly #line: InputLine;
  readonly #smoothed: SmoothedFields;
  readonly #controls: Controls;
  #unapplied: { number: number; args: Fields }[] = [];
  /** The entity after all of those inputs. A frame makes it stale. */
  #state: Fields | undefined;
  /** The part of a tick that has passed since the last input. It is 1 while an input is due and cannot go. */
  #fraction = 0;
  #sentAt = 0;
  /** Of the last update. `guess` is what it drew, without corrections. */
  #last: { time: number; guess: Fields } | undefined;

  constructor(entity: Fields, input: string, step: Step<Fields, Fields>, options: PredictOptions, line: InputLine) {
    if (typeof input !== "string") throw new TypeError(`predict needs the name of an input, not ${String(input)}`);
    if (typeof step !== "function") throw new TypeError(`predict needs a step function, not ${String(step)}`);
    this.entity = entity;
    this.#input = input;
    this.#step = step;
    this.#line = line;
    this.#smoothed = smoothedFields(options);
    this.#controls = new Controls(Math.max(Math.ceil((MAX_PAUSE * line.tickRate) / 1000), MIN_TAPS));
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

  /** From now on, the field's corrections are blended in with those options. */
  smoothWith(name: string, { snap, wrap }: FieldOptions): void {
    if (snap === undefined && wrap === undefined) return;
    const { options, correction = new Correction() } = this.#smoothed.get(name) ?? {};
    this.#smoothed.set(name, { options: { snap: snap ?? options?.snap, wrap: wrap ?? options?.wrap }, correction });
  }

  once(args: Fields): boolean {
    const reading = this.#read("once", args);
    return this.active && this.#controls.tap(reading);
  }

  update(args: Fields): Fields {
    const reading = this.#read("update", args);
    if (!this.active) return this.entity;
    const { time } = reading;
    this.#controls.hold(reading);
    // While inputs flow, a tap that is only waiting for its turn is never too old.
    const wasStalled = !this.#last || time - this.#last.time > MAX_PAUSE || this.#fraction === 1;
    if (wasStalled) this.#controls.dropTapsBefore(time - MAX_PAUSE);
    this.#correct();

    const pause = Math.min(time - (this.#last?.time ?? time), MAX_PAUSE);
    let due = this.#fraction + (pause * this.#line.tickRate) / 1000;
    // An input that cannot go stays due, so that the entity stands still where its step would end.
    while (due >= 1 && this.#send()) due -= 1;
    this.#fraction = Math.min(due, 1);

    const guess = this.#guess();
    this.#last = { time, guess };
    this.drawn = { ...guess };
    for (const [name, { correction }] of this.#smoothed) {
      const value = guess[name];
      if (typeof value === "number") this.drawn[name] = value + correction.at(time);
    }
    return this.drawn;
  }

  #read(method: string, args: Fields): Reading {
    if (!isRecord(args)) {
      throw new TypeError(`${method} needs the arguments of "${this.#input}" as an object, not ${String(args)}`);
    }
    return { args, time: this.#line.now(), seen: this.#line.seen() };
  }

  /** A frame, or other arguments, change what the last update should have drawn. */
  #correct(): void {
    if (!this.#last) return;
    const { time, guess } = this.#last;
    const better = this.#guess();
    for (const [name, { options, correction }] of this.#smoothed) {
      const [guessed, actual] = [guess[name], better[name]];
      if (typeof guessed === "number" && typeof actual === "number") correction.add(guessed, actual, time, options);
    }
  }

  #send(): boolean {
    const { tickRate } = this.#line;
    const isFull = this.#unapplied.length >= MAX_UNAPPLIED_SECONDS * tickRate;
    // The server may have dropped them all, so one more goes now and then: its number would settle the others.
    if (isFull && this.#line.now() < this.#sentAt + PROBE_INTERVAL) return false;
    const { args, seen } = this.#controls.next();
    let number: number | undefined;
    try {
      number = this.#line.send(this.#input, args, seen);
    } catch (error) {
      // A tap that cannot be encoded would otherwise fail every later update too.
      this.#controls.advance();
      throw error;
    }
    if (number === undefined) return false;
    this.#controls.advance();
    const state = this.#replayed();
    if (isFull) this.#unapplied.shift();
    this.#unapplied.push({ number, args: copyOf(args) });
    this.#sentAt = this.#line.now();
    this.#takeStep(state, args, 1);
    return true;
  }

  #replayed(): Fields {
    if (this.#state) return this.#state;
    const state = copyOf(this.entity);
    for (const { args } of this.#unapplied) this.#takeStep(state, copyOf(args), 1);
    this.#state = state;
    return state;
  }

  /** Takes the part of the next step that has passed, so that the entity answers before its input has even gone. */
  #guess(): Fields {
    const state = copyOf(this.#replayed());
    if (this.#fraction > 0) this.#takeStep(state, this.#controls.next().args, this.#fraction);
    return state;
  }

  #takeStep(state: Fields, args: Fields, ticks: number): void {
    const result: unknown = this.#step(state, args, ticks / this.#line.tickRate);
    // An arrow function that only assigns returns what it assigned.
    if (isRecord(result) && result !== state && !Object.values(state).includes(result)) {
      throw new TypeError(`the step of "${this.#input}" returned an object: change its first argument instead`);
    }
  }
}
