import { decode, type Push, type Reply } from "./wire.js";

/** What carries whole messages. */
export interface Socket {
  send(text: string): void;
  close(): void;
  unsentBytes(): number;
}

/** Each comes in a task of its own, so that code which awaits one message has run before the next arrives. */
export interface SocketEvents {
  open(): void;
  message(text: string): void;
  close(why: string): void;
}

export type Dial = (events: SocketEvents) => Socket;

export interface ConnectionEvents {
  open(): void;
  push(push: Push): void;
  reply(reply: Reply): void;
  /** Nothing has arrived for a while. Unless something does now, the connection is lost. */
  silent(): void;
  lost(why: string): void;
}

const BEATS_PER_HEARTBEAT = 4;

/** One socket, watched for silence. It has no events once it is lost or closed. */
export class Connection {
  /** Set while the server does something slow, during which it answers no ping. */
  patient = false;

  readonly #socket: Socket;
  readonly #events: ConnectionEvents;
  readonly #watch: ReturnType<typeof setInterval>;
  #state: "opening" | "open" | "closed" = "opening";
  #silentBeats = 0;
  /** How many times longer than usual it waits for its first message. */
  #stretch: number;

  constructor(dial: Dial, heartbeat: number, stretch: number, events: ConnectionEvents) {
    this.#stretch = stretch;
    this.#events = events;
    this.#socket = dial({
      open: () => this.#open(),
      message: (text) => this.#receive(text),
      close: (why) => this.#lose(why),
    });
    this.#watch = setInterval(() => this.#beat(), heartbeat / BEATS_PER_HEARTBEAT);
  }

  get unsentBytes(): number {
    return this.#socket.unsentBytes();
  }

  send(text: string): void {
    this.#socket.send(text);
  }

  close(): void {
    if (this.#state === "closed") return;
    this.#state = "closed";
    clearInterval(this.#watch);
    this.#socket.close();
  }

  #open(): void {
    if (this.#state !== "opening") return;
    this.#state = "open";
    this.#silentBeats = 0;
    this.#events.open();
  }

  #receive(text: string): void {
    if (this.#state !== "open") return;
    this.#silentBeats = 0;
    this.#stretch = 1;
    const message = decode(text);
    if (!message) this.#lose("the peer does not speak Skyloom's protocol");
    else if ("push" in message) this.#events.push(message);
    else this.#events.reply(message);
  }

  // It counts beats and not time, so a device that has slept still gives the server its time to answer.
  #beat(): void {
    if (this.patient) return;
    this.#silentBeats += 1;
    if (this.#silentBeats === BEATS_PER_HEARTBEAT + 1) this.#events.silent();
    if (this.#silentBeats > 2 * BEATS_PER_HEARTBEAT * this.#stretch) this.#lose("the server has gone silent");
  }

  #lose(why: string): void {
    if (this.#state === "closed") return;
    this.close();
    this.#events.lost(why);
  }
}
