import { SkyloomError } from "./error.js";
import { Handlers } from "./handlers.js";
import { type Entity, Mirror } from "./mirror.js";
import type { SmoothOptions } from "./motion.js";
import type { CallOptions } from "./options.js";
import type { Departure, Fields, Frame, RoomInfo } from "./wire.js";

/** "offline" is the client's own: the session that had the seat is over. */
export type EndReason = Departure["reason"] | "offline";

/** The room that the player is in. `Shape` describes its entities, and `State` its state. */
export interface Room<Shape = Fields, State = Fields> {
  readonly id: string;
  readonly code: string;
  readonly kind: string;
  readonly tickRate: number;
  /** Of the last frame. */
  readonly tick: number;
  readonly state: State;
  readonly entities: ReadonlyMap<number, Entity<Shape>>;
  /** The milliseconds by which `smooth` lags the server. Two ticks by default. */
  delay: number;

  /** Sends an input that gets no reply and may be lost. Returns false, and drops it, if it cannot go at once. */
  send(input: string, args?: object): boolean;
  /** Runs an input at most once. Returns its result, or throws a `SkyloomError`. */
  call<Result = unknown>(input: string, args?: object, options?: CallOptions): Promise<Result>;
  /** A number field of an entity or of `state`, as it is to be drawn now. */
  smooth(target: object, field: string, options?: SmoothOptions): number;

  /** Runs for each entity that is in view now, and for each that comes into view. */
  onEnter(handler: (entity: Entity<Shape>) => void): () => void;
  /** Runs for each entity that goes out of view or is removed. */
  onLeave(handler: (entity: Entity<Shape>) => void): () => void;
  /** Runs after each frame. */
  onUpdate(handler: () => void): () => void;
  /** Runs once, when the player has left this room. The state and the entities stay as they last were. */
  onEnd(handler: (reason: EndReason, message: string | undefined) => void): () => void;
}

interface Sender {
  send(cmd: string, args?: object): boolean;
  call<Result>(cmd: string, args?: object, options?: CallOptions): Promise<Result>;
}

interface JoinedRoom {
  room: Room;
  mirror: Mirror;
  ended: Handlers<[EndReason, string | undefined]>;
}

/** Follows the player from room to room. */
export class Rooms {
  readonly #sender: Sender;
  readonly #entered = new Handlers<[Room]>();
  readonly ended: JoinedRoom["ended"] = new Handlers();
  /** The ids of rooms that were replaced by another room's snapshot, until their `sys.left` arrives. */
  readonly #replaced = new Set<string>();
  #joined: JoinedRoom | undefined;

  constructor(sender: Sender) {
    this.#sender = sender;
  }

  get current(): Room | undefined {
    return this.#joined?.room;
  }

  onRoom(handler: (room: Room) => void): () => void {
    return this.#entered.add(handler, this.#joined ? [[this.#joined.room]] : []);
  }

  handleFrame(frame: Frame): void {
    if (frame.room && frame.room.id !== this.current?.id) {
      if (this.#joined) this.#replaced.add(this.#joined.room.id);
      this.end("moved");
      this.#joined = this.#begin(frame.room);
      this.#entered.emit(this.#joined.room);
    }
    this.#joined?.mirror.apply(frame, performance.now());
  }

  handleDeparture({ room, reason, message }: Departure): void {
    const hasEnded = this.#replaced.delete(room);
    if (room === this.current?.id) this.end(reason, message);
    // A room can end before its first snapshot.
    else if (!hasEnded) this.ended.emit(reason, message);
  }

  end(reason: EndReason, message?: string): void {
    if (reason === "offline") this.#replaced.clear();
    if (!this.#joined) return;
    this.#joined.ended.emit(reason, message);
    this.ended.emit(reason, message);
    this.#joined = undefined;
  }

  #begin(info: RoomInfo): JoinedRoom {
    const { id, code, kind, tick_rate } = info;
    const mirror = new Mirror(info);
    const ended: JoinedRoom["ended"] = new Handlers();
    const room: Room = {
      id,
      code,
      kind,
      tickRate: tick_rate,
      state: mirror.state,
      entities: mirror.entities,
      get tick() {
        return mirror.tick;
      },
      get delay() {
        return mirror.delay;
      },
      set delay(delay) {
        mirror.delay = delay;
      },
      send: (input, args) => this.current === room && this.#sender.send(`room.${input}`, args),
      call: async (input, args, options) => {
        if (this.current !== room) throw new SkyloomError("not_in_room", "the player has left that room");
        return this.#sender.call(`room.${input}`, args, options);
      },
      smooth: (target, field, options = {}) => mirror.smooth(target as Fields, field, options, performance.now()),
      onEnter: (handler) => {
        const inView = [...mirror.entities.values()].map((entity): [Entity] => [entity]);
        return mirror.entered.add(handler, inView);
      },
      onLeave: (handler) => mirror.left.add(handler),
      onUpdate: (handler) => mirror.updated.add(handler),
      onEnd: (handler) => ended.add(handler),
    };
    return { room, mirror, ended };
  }
}
