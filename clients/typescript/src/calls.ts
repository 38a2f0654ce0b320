import { SkyloomError } from "./error.js";
import type { Body, Reply } from "./wire.js";

// By default the server keeps 128 replies for a resume, and stops reading, pings included, once 256 KiB of requests
// wait, each counting as 2 KiB or more. At most half of that is in flight, which is 64 small calls.
const WINDOW_BYTES = 128 * 1024;
const MIN_COST = 2048;

const RATE_LIMITED_PAUSE = 250;

interface Call {
  readonly body: Body;
  readonly timer: ReturnType<typeof setTimeout>;
  /** Assigned when it is first sent, so that ids rise on the wire. */
  id?: number;
  readonly onUnconfirmed: (() => void) | undefined;
  resolve(result: unknown): void;
  reject(error: SkyloomError): void;
}

type Write = (body: Body, id: number) => void;

const costOf = (call: Call) => Math.max(call.body.bytes, MIN_COST);

/** The calls that have no answer yet, in order: first those that were sent, then those that wait. */
export class Calls {
  readonly #sent = new Map<number, Call>();
  readonly #waiting = new Set<Call>();
  #write: Write | undefined;
  #pause: ReturnType<typeof setTimeout> | undefined;
  #sentCost = 0;
  #lastId = 0;

  get count(): number {
    return this.#sent.size + this.#waiting.size;
  }

  /** Whether a new request would have to wait. */
  get blocked(): boolean {
    return this.#waiting.size > 0 || this.#pause !== undefined;
  }

  /** No reply up to this id is still awaited. */
  get settledId(): number {
    const [oldest] = this.#sent.keys();
    return oldest === undefined ? this.#lastId : oldest - 1;
  }

  nextId(): number {
    return ++this.#lastId;
  }

  add(body: Body, timeout: number, onUnconfirmed?: () => void): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => this.#expire(call, timeout), timeout);
      const call: Call = { body, resolve, reject, timer, onUnconfirmed };
      this.#waiting.add(call);
      this.#flush();
    });
  }

  answer(reply: Reply): void {
    const call = reply.id === null ? undefined : this.#sent.get(reply.id);
    if (!call) return;
    this.#remove(call);
    if (reply.ok) {
      if (reply.unconfirmed && call.onUnconfirmed) queueMicrotask(call.onUnconfirmed);
      call.resolve(reply.result);
    } else if (reply.error.code === "stale_request") {
      call.reject(new SkyloomError("outcome_unknown", `the answer to "${call.body.cmd}" was lost with the connection`));
    } else {
      // A retry would run after later calls, so the caller decides. The other calls pause for a moment.
      if (reply.error.code === "rate_limited") this.#holdBack();
      call.reject(new SkyloomError(reply.error.code, reply.error.message));
    }
    this.#flush();
  }

  /** Only the session that received a call knows its id, so a call is resent only to that session. */
  attach(write: Write, sameSession: boolean): void {
    if (!sameSession) this.#failSent("the login was lost");
    this.#write = write;
    for (const [id, call] of this.#sent) write(call.body, id);
    this.#flush();
  }

  detach(): void {
    this.#write = undefined;
    clearTimeout(this.#pause);
    this.#pause = undefined;
  }

  failAll(why: string): void {
    this.#failSent(why);
    for (const call of this.#waiting) {
      this.#remove(call);
      call.reject(new SkyloomError("not_sent", `"${call.body.cmd}" was not sent: ${why}`));
    }
  }

  #failSent(why: string): void {
    for (const call of this.#sent.values()) {
      this.#remove(call);
      call.reject(new SkyloomError("outcome_unknown", `"${call.body.cmd}" may or may not have run: ${why}`));
    }
  }

  #flush(): void {
    if (!this.#write || this.#pause !== undefined) return;
    for (const call of this.#waiting) {
      if (this.#sent.size > 0 && this.#sentCost + costOf(call) > WINDOW_BYTES) return;
      this.#waiting.delete(call);
      call.id = this.nextId();
      this.#sent.set(call.id, call);
      this.#sentCost += costOf(call);
      this.#write(call.body, call.id);
    }
  }

  #holdBack(): void {
    this.#pause ??= setTimeout(() => {
      this.#pause = undefined;
      this.#flush();
    }, RATE_LIMITED_PAUSE);
  }

  #expire(call: Call, timeout: number): void {
    this.#remove(call);
    const { cmd } = call.body;
    if (call.id === undefined) {
      const why = this.#write ? "earlier calls were still unanswered" : "there was no connection";
      call.reject(new SkyloomError("not_sent", `"${cmd}" was not sent within ${timeout} ms: ${why}`));
    } else {
      call.reject(new SkyloomError("timed_out", `"${cmd}" had no answer within ${timeout} ms, and may still run`));
    }
    this.#flush();
  }

  #remove(call: Call): void {
    clearTimeout(call.timer);
    this.#waiting.delete(call);
    if (call.id !== undefined && this.#sent.delete(call.id)) this.#sentCost -= costOf(call);
  }
}
