import { Handlers } from "./handlers.js";
import { type EndReason, JoinedRoom, type Room, type RoomHost } from "./room.js";
import type { Departure, Frame } from "./wire.js";

/** Follows the player from room to room. */
export class Rooms {
  readonly #host: RoomHost;
  readonly #entered = new Handlers<[Room]>();
  readonly ended = new Handlers<[EndReason, string | undefined]>();
  /** The ids of rooms that were replaced by another room's snapshot, until their `sys.left` arrives. */
  readonly #replaced = new Set<string>();
  #joined: JoinedRoom | undefined;

  constructor(host: RoomHost) {
    this.#host = host;
  }

  get current(): Room | undefined {
    return this.#joined?.room;
  }

  /** The tick at which the player sees the others. */
  get seen(): number | undefined {
    return this.#joined?.seen;
  }

  onRoom(handler: (room: Room) => void): () => void {
    return this.#entered.add(handler, this.#joined ? [[this.#joined.room]] : []);
  }

  handleFrame(frame: Frame): void {
    if (frame.room && frame.room.id !== this.current?.id) {
      if (this.#joined) this.#replaced.add(this.#joined.room.id);
      this.end("moved");
      this.#joined = new JoinedRoom(frame.room, this.#host);
      this.#entered.emit(this.#joined.room);
    }
    this.#joined?.apply(frame);
  }

  handleDeparture({ room, reason, message }: Departure): void {
    const hasEnded = this.#replaced.delete(room);
    if (room === this.current?.id) this.end(reason, message);
    // A room can end before its first snapshot.
    else if (!hasEnded) this.ended.emit(reason, message);
  }

  handleConnectionLost(): void {
    this.#joined?.noteConnectionLost();
  }

  end(reason: EndReason, message?: string): void {
    if (reason === "offline") this.#replaced.clear();
    if (!this.#joined) return;
    this.#joined.end(reason, message);
    this.ended.emit(reason, message);
    this.#joined = undefined;
  }
}
