import { SkyloomError } from "./error.js";
import { Handlers } from "./handlers.js";
import { type Entity, Mirror } from "./mirror.js";
import type { CallOptions } from "./options.js";
import { type Prediction, type PredictOptions, Predictor, type Step } from "./prediction.js";
import { numberIn, Smoother } from "./smoother.js";
import { checkSmoothOptions, type SmoothOptions } from "./track.js";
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
  /** The milliseconds by which `smooth` lags the server. It follows the link, from two ticks up, until it is set. */
  get delay(): number;
  /** With `undefined`, it follows the link again. */
  set delay(delay: number | undefined);

  /** Sends an input that gets no reply and may be lost. Returns false, and drops it, if it cannot go at once. */
  send(input: string, args?: object): boolean;
  /** Runs an input at most once. Returns its result, or throws a `SkyloomError`. */
  call<Result = unknown>(input: string, args?: object, options?: CallOptions): Promise<Result>;
  /** A number field of an entity or of `state`, as it is to be drawn now. */
  smooth(target: object, field: string, options?: SmoothOptions): number;
  /** Moves the player's own entity ahead of the server. `input` is the room's `tick_input`. */
  predict<Args extends object = Fields>(
    entity: Entity<Shape>,
    input: string,
    step: Step<Entity<Shape>, Args>,
    options?: PredictOptions,
  ): Prediction<Entity<Shape>, Args>;

  /** Runs for each entity that is in view now, and for each that comes into view. */
  onEnter(handler: (entity: Entity<Shape>) => void): () => void;
  /** Runs for each entity that goes out of view or is removed. */
  onLeave(handler: (entity: Entity<Shape>) => void): () => void;
  /** Runs after each frame. */
  onUpdate(handler: () => void): () => void;
  /** Runs once, when the player has left this room. The state and the entities stay as they last were. */
  onEnd(handler: (reason: EndReason, message: string | undefined) => void): () => void;
}

/** What a room needs of its client. */
export interface RoomHost {
  send(cmd: string, args?: object, input?: number, seen?: number): boolean;
  call<Result>(cmd: string, args?: object, options?: CallOptions): Promise<Result>;
  /** In milliseconds. */
  now(): number;
}

/** One stay in a room. `room` is the part that the game sees. */
export class JoinedRoom {
  readonly room: Room;

  readonly #host: RoomHost;
  readonly #mirror = new Mirror();
  readonly #smoother: Smoother;
  readonly #ended = new Handlers<[EndReason, string | undefined]>();
  #predictor: Predictor | undefined;
  /** The highest input number that this client has sent, or that a frame has reported. */
  #lastInput = 0;
  /** On a new connection, the server refuses numbered inputs until its snapshot is acknowledged. */
  #awaitsSnapshot = false;
  #isOver = false;

  constructor(info: RoomInfo, host: RoomHost) {
    this.#host = host;
    this.#smoother = new Smoother(info.tick_rate);
    this.room = this.#publish(info);
  }

  get seen(): number {
    return this.#smoother.seen(this.#host.now());
  }

  apply(frame: Frame): void {
    if (frame.room) this.#awaitsSnapshot = false;
    this.#mirror.apply(frame);
    this.#smoother.note(frame, this.#host.now(), (id) => this.#mirror.find(id));
    this.#lastInput = Math.max(this.#lastInput, frame.input ?? 0);
    this.#predictor?.note(frame);
    if (this.#predictor && !this.#has(this.#predictor.entity)) this.#predictor.stop();
  }

  noteConnectionLost(): void {
    this.#awaitsSnapshot = true;
  }

  end(reason: EndReason, message: string | undefined): void {
    this.#isOver = true;
    this.#predictor?.stop();
    this.#smoother.stop();
    this.#ended.emit(reason, message);
  }

  #has(entity: Fields): boolean {
    return this.#mirror.entities.get(entity.id as number) === entity;
  }

  #smooth(target: Fields, field: string, options: SmoothOptions): number {
    checkSmoothOptions(options);
    const predictor = this.#predictor?.entity === target ? this.#predictor : undefined;
    predictor?.smoothWith(field, options);
    if (predictor?.drawn) return numberIn(predictor.drawn, field);
    return this.#smoother.draw(target, field, options, this.#host.now());
  }

  #sendNumbered(input: string, args: Fields, seen: number): number | undefined {
    if (this.#awaitsSnapshot || !this.#host.send(`room.${input}`, args, this.#lastInput + 1, seen)) return undefined;
    return ++this.#lastInput;
  }

  #predict(entity: Fields, input: string, step: Step<Fields, Fields>, options: PredictOptions): Predictor {
    if (!this.#mirror.hasHeld(entity)) {
      throw new TypeError("predict needs one of this room's entities, as room.entities or onEnter gives it");
    }
    if (this.#predictor?.active) {
      throw new Error(`entity ${this.#predictor.entity.id} is being predicted already: stop() that prediction first`);
    }
    this.#predictor = new Predictor(entity, input, step, options, {
      tickRate: this.room.tickRate,
      now: () => this.#host.now(),
      seen: () => this.seen,
      send: (name, args, seen) => this.#sendNumbered(name, args, seen),
    });
    // Handlers run a moment after their events, so this is no mistake of the caller's.
    if (this.#isOver || !this.#has(entity)) this.#predictor.stop();
    return this.#predictor;
  }

  #publish({ id, code, kind, tick_rate }: RoomInfo): Room {
    const [mirror, { clock }] = [this.#mirror, this.#smoother];
    return {
      id,
      code,
      kind,
      tickRate: tick_rate,
      state: mirror.state,
      entities: mirror.entities,
      get tick() {
        return mirror.tick;
      },
      get delay(): number {
        return clock.delay;
      },
      set delay(delay: number | undefined) {
        clock.delay = delay;
      },
      send: (input, args) => !this.#isOver && this.#host.send(`room.${input}`, args),
      call: async (input, args, options) => {
        if (this.#isOver) throw new SkyloomError("not_in_room", "the player has left that room");
        return this.#host.call(`room.${input}`, args, options);
      },
      smooth: (target, field, options = {}) => this.#smooth(target as Fields, field, options),
      predict: (entity, input, step, options = {}) =>
        this.#predict(entity, input, step as Step<Fields, Fields>, options) as never,
      onEnter: (handler) => {
        const inView = [...mirror.entities.values()].map((entity): [Entity] => [entity]);
        return mirror.entered.add(handler, inView);
      },
      onLeave: (handler) => mirror.left.add(handler),
      onUpdate: (handler) => mirror.updated.add(handler),
      onEnd: (handler) => this.#ended.add(handler),
    };
  }
}
