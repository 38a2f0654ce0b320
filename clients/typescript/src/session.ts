import { Calls } from "./calls.js";
import { Connection, type Dial } from "./connection.js";
import { SkyloomError } from "./error.js";
import { LoginAttempt } from "./login_attempt.js";
import type { Settings } from "./options.js";
import {
  type Body,
  encode,
  type Frame,
  LOGOUT,
  PING,
  PROTOCOL,
  type Push,
  type Reply,
  type Welcome,
  withEnvelope,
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
const MAX_TIMEOUT_FACTOR = 3;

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
  #attempt: LoginAttempt | undefined;
  #caller: { resolve(welcome: Welcome): void; reject(error: SkyloomError): void } | undefined;
  /** A new one is made each time that the status leaves "offline". */
  #lifetime: { over: boolean; reason?: SkyloomError } = { over: true };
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
    const attempt = new LoginAttempt(cmd, args);
    const { timeout } = this.#settings;
    this.#encode(attempt); // throws now what it would throw later
    this.#connect();
    this.#attempt = attempt;
    this.#lifetime = { over: false };
    this.#deadline = setTimeout(() => this.end(attempt.afterTimeout(this.#url, timeout)), timeout);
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
    if (this.status !== "online" || this.leaving || this.calls.blocked) return false;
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
    Object.assign(this.#lifetime, { over: true, reason });
    this.#setStatus("offline", this.leaving ? undefined : reason);
    this.calls.failAll(why);
    this.#caller?.reject(reason ?? new SkyloomError(this.#attempt?.sent ? "outcome_unknown" : "not_sent", why));
    this.welcome = this.leaving = this.#attempt = this.#caller = undefined;
    this.#failures = 0;
  }

  async #leave(): Promise<void> {
    const lifetime = this.#lifetime;
    while (!lifetime.over) {
      try {
        await this.calls.add(LOGOUT, this.#settings.timeout);
        if (!lifetime.over) this.end();
      } catch (error) {
        // If only the reply was lost, the resume fails with bad_token, or a guest's token starts a new session.
        if (lifetime.reason?.code === "bad_token") return;
        if (!lifetime.over && (error as SkyloomError).code === "outcome_unknown") continue;
        if (!lifetime.over) this.end();
        throw error;
      }
    }
  }

  #connect(): void {
    // The first tries give up quickly on a frozen node. Later ones leave time for a server that is only slow.
    const timeoutFactor = Math.min(Math.max(this.#failures, 1), MAX_TIMEOUT_FACTOR);
    this.#connection = new Connection(this.#dial, this.#settings.heartbeat, timeoutFactor, {
      open: () => this.#sendLogin(),
      push: (push) => this.#handlePush(push),
      reply: (reply) => this.#handleReply(reply),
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

  #encode({ cmd, args }: LoginAttempt): Body {
    const { frames, maxMessageBytes } = this.#settings;
    return encode({ cmd, args: { ...args, protocol: PROTOCOL, frames } }, maxMessageBytes);
  }

  #sendLogin(): void {
    if (!this.#attempt || !this.#connection) return;
    this.#attempt.sent = true;
    this.#connection.timeoutPaused = this.#attempt.slow;
    this.#write(this.#encode(this.#attempt), this.calls.nextId());
  }

  #handleReply(reply: Reply): void {
    if (!this.#attempt) {
      this.#scheduleAck();
      this.calls.answer(reply);
    } else if (reply.ok) {
      this.#loggedIn(reply.result as Welcome);
    } else {
      this.#retryUnless(this.#attempt.afterRefusal(new SkyloomError(reply.error.code, reply.error.message)));
    }
  }

  #handlePush({ push, seq, data }: Push): void {
    if (typeof seq === "number") {
      this.#seq = seq;
      this.#scheduleAck();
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

  #loggedIn(welcome: Welcome): void {
    const sameSession = welcome.replayed === true;
    if (this.#connection) this.#connection.timeoutPaused = false;
    if (!sameSession) this.#seq = 0;
    clearTimeout(this.#deadline);
    this.welcome = welcome;
    this.#failures = 0;
    this.calls.attach((body, id) => this.#write(body, id), sameSession);
    this.#setStatus("online");
    if (!sameSession && !this.leaving) this.#events.login();
    this.#caller?.resolve(welcome);
    this.#attempt = this.#caller = undefined;
  }

  #lose(why: string): void {
    if (!this.#attempt) {
      const { token, session } = this.welcome as Welcome;
      this.#attempt = new LoginAttempt("sys.resume", { token, session, seq: this.#seq });
      this.#setStatus("reconnecting");
    }
    this.#retryUnless(this.#attempt.afterLoss(why));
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

  #scheduleAck(): void {
    this.#ackDue ??= setTimeout(() => this.#write(PING), ACK_DELAY);
  }

  #write(body: Body, id?: number): void {
    const owed = this.#ackDue !== undefined || this.#frames !== undefined;
    const ack = owed ? { seq: this.#seq, id: this.calls.settledId, frame: this.#frames?.last } : undefined;
    clearTimeout(this.#ackDue);
    this.#ackDue = this.#frames = undefined;
    this.#connection?.send(withEnvelope(body, id, ack));
  }

  #setStatus(status: Status, reason?: SkyloomError): void {
    this.status = status;
    this.#events.status(status, reason);
  }
}
