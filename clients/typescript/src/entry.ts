import { SkyloomError } from "./error.js";

const PASSING = ["rate_limited", "unavailable", "unconfirmed", "stale_request", "internal"];

/** One wish to log in, over as many connections as it takes. It knows when another try is safe and worth making. */
export class Entry {
  cmd: string;
  readonly args: object;
  /** Whether the present connection has carried the request. */
  sent = false;

  readonly #wanted: string;
  #mayHaveRun = false;
  #obstacle = "no connection was made";
  #refusal: SkyloomError | undefined;

  constructor(cmd: string, args: object) {
    this.cmd = this.#wanted = cmd;
    this.args = args;
  }

  /** Hashing a password or asking a provider can outlast the heartbeat. */
  get slow(): boolean {
    return this.cmd !== "sys.resume" && this.cmd !== "sys.guest";
  }

  /** Gives the error to give up with, or nothing for another try. */
  afterLoss(why: string): SkyloomError | undefined {
    this.#mayHaveRun ||= this.sent;
    this.sent = false;
    this.#obstacle = why;
    this.#refusal = undefined;
    // A provider's ticket or code is often good for one check.
    if (this.cmd !== "sys.login_with" || !this.#mayHaveRun) return undefined;
    return new SkyloomError("outcome_unknown", `the proof may have been used up, so get a new one: ${why}`);
  }

  /** Gives the error to give up with, or nothing for another try. */
  afterRefusal(refusal: SkyloomError): SkyloomError | undefined {
    const { code } = refusal;
    this.sent = false;
    this.#refusal = refusal;
    if (this.cmd === "sys.resume") return PASSING.includes(code) ? undefined : refusal;
    if (this.cmd === "sys.register" && (code === "unconfirmed" || (code === "name_taken" && this.#mayHaveRun))) {
      this.cmd = "sys.login";
      return undefined;
    }
    if (this.#wanted === "sys.register" && code === "bad_credentials") {
      return new SkyloomError("name_taken", "that name is taken");
    }
    return code === "unavailable" && this.cmd !== "sys.login_with" ? undefined : refusal;
  }

  afterTimeout(url: string, timeout: number): SkyloomError {
    if (this.sent || (this.#mayHaveRun && !this.#refusal)) {
      return new SkyloomError("timed_out", `"${this.#wanted}" had no answer from ${url} within ${timeout} ms`);
    }
    return this.#refusal ?? new SkyloomError("not_sent", `cannot reach ${url} within ${timeout} ms: ${this.#obstacle}`);
  }
}
