import { DamagedFrame } from "./bits.js";
import { FrameDecoder } from "./frame_decoder.js";
import { decode, type Frame, type Push, type Reply } from "./wire.js";

/** Carries whole messages. */
export interface Socket {
  send(text: string): void;
  close(): void;
  unsentBytes(): number;
}

/** Each event has a task of its own, so that code which awaits one message has run before the next arrives. */
export interface SocketEvents {
  open(): void;
  message(data: string | Uint8Array): void;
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
  timeoutPaused = false;

  readonly #socket: Socket;
  readonly #events: ConnectionEvents;
  readonly #timer: ReturnType<typeof setInterval>;
  readonly #frames = new FrameDecoder();
  #state: "opening" | "open" | "closed" = "opening";
  #silentBeats = 0;
  /** Multiplies the timeout until the first message arrives. */
  #timeoutFactor: number;

  constructor(dial: Dial, heartbeat: number, timeoutFactor: number, events: ConnectionEvents) {
    this.#timeoutFactor = timeoutFactor;
    this.#events = events;
    this.#socket = dial({
      open: () => this.#open(),
      message: (data) => this.#receive(data),
      close: (why) => this.#lose(why),
    });
    this.#timer = setInterval(() => this.#beat(), heartbeat / BEATS_PER_HEARTBEAT);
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
    clearInterval(this.#timer);
    this.#socket.close();
  }

  #open(): void {
    if (this.#state !== "opening") return;
    this.#state = "open";
    this.#silentBeats = 0;
    this.#events.open();
  }

  #receive(data: string | Uint8Array): void {
    if (this.#state !== "open") return;
    this.#silentBeats = 0;
    this.#timeoutFactor = 1;
    if (typeof data === "string") this.#receiveText(data);
    else this.#receiveFrame(data);
  }

  #receiveFrame(bytes: Uint8Array): void {
    let data: Frame;
    try {
      data = this.#frames.decode(bytes);
    } catch (error) {
      if (!(error instanceof DamagedFrame)) throw error;
      this.#lose(`a state frame is damaged: ${error.message}`);
      return;
    }
    this.#events.push({ push: "sys.state", data });
  }

  #receiveText(text: string): void {
    const message = decode(text);
    if (!message) this.#lose("the peer does not speak Skyloom's protocol");
    else if ("push" in message) this.#events.push(message);
    else this.#events.reply(message);
  }

  // Counting beats, not time, means that a device which has slept still gives the server time to answer.
  #beat(): void {
    if (this.timeoutPaused) return;
    this.#silentBeats += 1;
    if (this.#silentBeats === BEATS_PER_HEARTBEAT + 1) this.#events.silent();
    if (this.#silentBeats > 2 * BEATS_PER_HEARTBEAT * this.#timeoutFactor) this.#lose("the server has gone silent");
  }

  #lose(why: string): void {
    if (this.#state === "closed") return;
    this.close();
    this.#events.lost(why);
  }
}
