import { SkyloomError } from "./error.js";

const TRANSIENT = ["rate_limited", "unavailable", "unconfirmed", "stale_request", "internal"];

/** One login, over as many connections as it takes. It decides whether a retry is safe and worth making. */
export class LoginAttempt {
  cmd: string;
  readonly args: object;
  /** Whether the current connection has carried the request. */
  sent = false;

  readonly #originalCmd: string;
  #mayHaveRun = false;
  #lastLoss = "no connection was made";
  #refusal: SkyloomError | undefined;

  constructor(cmd: string, args: object) {
    this.cmd = this.#originalCmd = cmd;
    this.args = args;
  }

  /** Hashing a password or asking a provider can outlast the heartbeat. */
  get slow(): boolean {
    return this.cmd !== "sys.resume" && this.cmd !== "sys.guest";
  }

  /** Returns the error to fail with, or undefined to retry. */
  afterLoss(why: string): SkyloomError | undefined {
    this.#mayHaveRun ||= this.sent;
    this.sent = false;
    this.#lastLoss = why;
    this.#refusal = undefined;
    // A provider's proof is often valid for only one check.
    if (this.cmd !== "sys.login_with" || !this.#mayHaveRun) return undefined;
    return new SkyloomError("outcome_unknown", `the proof may have been used up, so get a new one: ${why}`);
  }

  /** Returns the error to fail with, or undefined to retry. */
  afterRefusal(refusal: SkyloomError): SkyloomError | undefined {
    const { code } = refusal;
    this.sent = false;
    this.#refusal = refusal;
    if (this.cmd === "sys.resume") return TRANSIENT.includes(code) ? undefined : refusal;
    if (this.cmd === "sys.register" && (code === "unconfirmed" || (code === "name_taken" && this.#mayHaveRun))) {
      this.cmd = "sys.login";
      return undefined;
    }
    if (this.#originalCmd === "sys.register" && code === "bad_credentials") {
      return new SkyloomError("name_taken", "that name is taken");
    }
    return code === "unavailable" && this.cmd !== "sys.login_with" ? undefined : refusal;
  }

  afterTimeout(url: string, timeout: number): SkyloomError {
    if (this.sent || (this.#mayHaveRun && !this.#refusal)) {
      return new SkyloomError("timed_out", `"${this.#originalCmd}" had no answer from ${url} within ${timeout} ms`);
    }
    return this.#refusal ?? new SkyloomError("not_sent", `cannot reach ${url} within ${timeout} ms: ${this.#lastLoss}`);
  }
}
