import { Calls } from "./calls.js";
import { Connection, type Dial } from "./connection.js";
import { Entry } from "./entry.js";
import { SkyloomError } from "./error.js";
import type { Settings } from "./options.js";
import {
  type Body,
  encode,
  envelop,
  type Frame,
  LOGOUT,
  PING,
  PROTOCOL,
  type Push,
  type Reply,
  type Welcome,
} from "./wire.js";

export type Status = "offline" | "connecting" | "online" | "reconnecting";

/** None of them may throw, or call the session before it returns. */
export interface SessionEvents {
  status(status: Status, reason?: SkyloomError): void;
  login(): void;
  push(name: string, data: unknown): void;
}

/** An ack only frees the server's memory, so it waits this long for a request to travel with. */
const ACK_DELAY = 1000;
/** A room holds its state back from a client that leaves many more frames than this unacknowledged. */
const FRAMES_PER_ACK = 4;
const MOST_STRETCH = 3;

type Timer = ReturnType<typeof setTimeout> | undefined;

function reasonForKick(data: unknown): SkyloomError {
  const { reason, message } = (data ?? {}) as { reason?: string; message?: string };
  if (!reason) return new SkyloomError("kicked", "the player has logged in elsewhere");
  return new SkyloomError(reason, message ?? `the server has ended the login (${reason})`, message !== undefined);
}

/** Logs in, and keeps the player logged in from one connection to the next. */
export class Session {
  readonly calls = new Calls();
  status: Status = "offline";
  welcome: Welcome | undefined;
  /** Set from a logout until the session is offline. */
  leaving: Promise<void> | undefined;

  readonly #url: string;
  readonly #dial: Dial;
  readonly #settings: Settings;
  readonly #events: SessionEvents;
  #connection: Connection | undefined;
  /** Set while connecting or reconnecting. */
  #entry: Entry | undefined;
  #caller: { resolve(welcome: Welcome): void; reject(error: SkyloomError): void } | undefined;
  /** One for each time that it leaves "offline". */
  #visit: { over: boolean; reason?: SkyloomError } = { over: true };
  #failures = 0;
  #seq = 0;
  /** The last frame of state, and how many have come since the last ack. */
  #frames: { last: number; count: number } | undefined;
  #deadline: Timer;
  #retry: Timer;
  /** Set while there is something to acknowledge. */
  #ackDue: Timer;

  constructor(url: string, dial: Dial, settings: Settings, events: SessionEvents) {
    this.#url = url;
    this.#dial = dial;
    this.#settings = settings;
    this.#events = events;
  }

  async logIn(cmd: string, args: object): Promise<Welcome> {
    if (this.status !== "offline") {
      throw new SkyloomError("not_sent", `the client is ${this.status} already: call logout() or close() first`);
    }
    const entry = new Entry(cmd, { ...args, protocol: PROTOCOL });
    const { timeout } = this.#settings;
    this.#encode(entry); // throws now what it would throw later
    this.#connect();
    this.#entry = entry;
    this.#visit = { over: false };
    this.#deadline = setTimeout(() => this.end(entry.afterTimeout(this.#url, timeout)), timeout);
    this.#setStatus("connecting");
    return new Promise((resolve, reject) => {
      this.#caller = { resolve, reject };
    });
  }

  async logOut(): Promise<void> {
    if (this.status === "offline") return;
    this.leaving ??= this.#leave();
    return this.leaving;
  }

  /** Sends a request that gets no reply, unless it would have to wait. */
  sendNow(body: Body): boolean {
    if (this.status !== "online" || this.leaving || this.calls.heldUp) return false;
    if ((this.#connection?.unsentBytes ?? 0) > this.#settings.maxMessageBytes) return false;
    this.#write(body);
    return true;
  }

  end(reason?: SkyloomError): void {
    if (this.status === "offline") return;
    const why = reason?.message ?? "the client was closed";
    this.#disconnect();
    clearTimeout(this.#retry);
    clearTimeout(this.#deadline);
    Object.assign(this.#visit, { over: true, reason });
    this.#setStatus("offline", this.leaving ? undefined : reason);
    this.calls.failAll(why);
    this.#caller?.reject(reason ?? new SkyloomError(this.#entry?.sent ? "outcome_unknown" : "not_sent", why));
    this.welcome = this.leaving = this.#entry = this.#caller = undefined;
    this.#failures = 0;
  }

  async #leave(): Promise<void> {
    const visit = this.#visit;
    while (!visit.over) {
      try {
        await this.calls.add(LOGOUT, this.#settings.timeout);
        if (!visit.over) this.end();
      } catch (error) {
        // If just the answer was lost, the token has gone too, or it is a guest's and has made a new login.
        if (visit.reason?.code === "bad_token") return;
        if (!visit.over && (error as SkyloomError).code === "outcome_unknown") continue;
        if (!visit.over) this.end();
        throw error;
      }
    }
  }

  #connect(): void {
    // The first tries soon give up on a frozen node. Later ones leave time for a server that is only slow.
    const stretch = Math.min(Math.max(this.#failures, 1), MOST_STRETCH);
    this.#connection = new Connection(this.#dial, this.#settings.heartbeat, stretch, {
      open: () => this.#introduce(),
      push: (push) => this.#takePush(push),
      reply: (reply) => this.#takeReply(reply),
      silent: () => this.status === "online" && this.#write(PING, this.calls.nextId()),
      lost: (why) => this.#lose(why),
    });
  }

  #disconnect(): void {
    this.#connection?.close();
    this.calls.detach();
    clearTimeout(this.#ackDue);
    this.#connection = this.#ackDue = this.#frames = undefined;
  }

  #encode({ cmd, args }: Entry): Body {
    return encode({ cmd, args }, this.#settings.maxMessageBytes);
  }

  #introduce(): void {
    if (!this.#entry || !this.#connection) return;
    this.#entry.sent = true;
    this.#connection.patient = this.#entry.slow;
    this.#write(this.#encode(this.#entry), this.calls.nextId());
  }

  #takeReply(reply: Reply): void {
    if (!this.#entry) {
      this.#oweAck();
      this.calls.answer(reply);
    } else if (reply.ok) {
      this.#enter(reply.result as Welcome);
    } else {
      this.#retryUnless(this.#entry.afterRefusal(new SkyloomError(reply.error.code, reply.error.message)));
    }
  }

  #takePush({ push, seq, data }: Push): void {
    if (typeof seq === "number") {
      this.#seq = seq;
      this.#oweAck();
    }
    if (push === "sys.state") this.#countFrame(data as Frame);
    if (push === "sys.kicked") this.end(reasonForKick(data));
    else if (push === "sys.heartbeat") this.#write(PING);
    else this.#events.push(push, data);
  }

  #countFrame({ frame }: Frame): void {
    this.#frames = { last: frame, count: (this.#frames?.count ?? 0) + 1 };
    if (this.#frames.count === FRAMES_PER_ACK) this.#write(PING);
  }

  #enter(welcome: Welcome): void {
    const sameLogin = welcome.replayed === true;
    if (this.#connection) this.#connection.patient = false;
    if (!sameLogin) this.#seq = 0;
    clearTimeout(this.#deadline);
    this.welcome = welcome;
    this.#failures = 0;
    this.calls.attach((body, id) => this.#write(body, id), sameLogin);
    this.#setStatus("online");
    if (!sameLogin && !this.leaving) this.#events.login();
    this.#caller?.resolve(welcome);
    this.#entry = this.#caller = undefined;
  }

  #lose(why: string): void {
    if (!this.#entry) {
      const { token, session } = this.welcome as Welcome;
      this.#entry = new Entry("sys.resume", { token, session, seq: this.#seq, protocol: PROTOCOL });
      this.#setStatus("reconnecting");
    }
    this.#retryUnless(this.#entry.afterLoss(why));
  }

  #retryUnless(failure: SkyloomError | undefined): void {
    if (failure) {
      this.end(failure);
      return;
    }
    this.#disconnect();
    const longest = Math.min(this.#settings.backoff * 2 ** this.#failures++, this.#settings.maxBackoff);
    // The random part keeps a restarted server's players from all arriving at once.
    this.#retry = setTimeout(() => this.#connect(), longest * (0.5 + Math.random() / 2));
  }

  #oweAck(): void {
    this.#ackDue ??= setTimeout(() => this.#write(PING), ACK_DELAY);
  }

  #write(body: Body, id?: number): void {
    const owed = this.#ackDue !== undefined || this.#frames !== undefined;
    const ack = owed ? { seq: this.#seq, id: this.calls.settledId, frame: this.#frames?.last } : undefined;
    clearTimeout(this.#ackDue);
    this.#ackDue = this.#frames = undefined;
    this.#connection?.send(envelop(body, id, ack));
  }

  #setStatus(status: Status, reason?: SkyloomError): void {
    this.status = status;
    this.#events.status(status, reason);
  }
}
