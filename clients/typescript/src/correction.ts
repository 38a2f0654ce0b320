/** How a number moves. */
export interface FieldOptions {
  /** A change of more than this in one tick is a jump, and is not drawn as a movement. */
  snap?: number;
  /** The field is an angle with this period, and turns the short way round. */
  wrap?: number;
}

const FADE_MILLISECONDS = 250;

/** `to - from`, the short way round. */
export function difference(to: number, from: number, { wrap }: FieldOptions): number {
  return wrap ? to - from - wrap * Math.round((to - from) / wrap) : to - from;
}

/** What is added to a drawn number after a wrong guess, so that it does not jump. It fades to exactly 0. */
export class Correction {
  #size = 0;
  #since = 0;

  /** At `time` the number was taken to be `guessed`, and is now known to have been `actual`. */
  add(guessed: number, actual: number, time: number, options: FieldOptions): void {
    if (guessed === actual) return;
    const error = difference(guessed, actual, options);
    const isJump = !Number.isFinite(error) || Math.abs(error) > (options.snap ?? Infinity);
    this.#size = isJump ? 0 : this.at(time) + error;
    this.#since = time;
  }

  at(time: number): number {
    const left = 1 - (time - this.#since) / FADE_MILLISECONDS;
    return left > 0 ? this.#size * left * left : 0;
  }
}
