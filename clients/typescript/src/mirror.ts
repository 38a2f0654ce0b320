import { Handlers } from "./handlers.js";
import { type SmoothOptions, TickClock, Track } from "./motion.js";
import type { Fields, Frame, RoomInfo } from "./wire.js";

/** An entity is the same object for as long as it is in view. */
export type Entity<Shape = Fields> = Shape & { readonly id: number };

const STATE_ID = 0;
/** In ticks. With two, one frame can be a whole tick late and nothing stutters. */
const DEFAULT_DELAY = 2;
/** In milliseconds, how much longer than `delay` old values are kept. */
const HISTORY = 1000;

/** The copy of what the player may see of a room. */
export class Mirror {
  readonly state: Fields = {};
  readonly entities = new Map<number, Entity>();
  readonly entered = new Handlers<[Entity]>();
  readonly left = new Handlers<[Entity]>();
  readonly updated = new Handlers<[]>();
  tick = 0;
  /** In milliseconds. */
  delay: number;

  readonly #tickRate: number;
  readonly #clock: TickClock;
  /** Only the fields that `smooth` has been asked for. */
  readonly #tracks = new WeakMap<object, Map<string, Track>>();

  constructor({ tick_rate }: RoomInfo) {
    this.#tickRate = tick_rate;
    this.#clock = new TickClock(tick_rate);
    this.delay = (DEFAULT_DELAY * 1000) / tick_rate;
  }

  apply({ tick, room, whole = {}, change = {}, gone = [] }: Frame, now: number): void {
    if (room) this.#clock.reset();
    this.tick = tick;
    this.#clock.note(tick, now);
    this.#remove(room ? [...this.entities.keys()].filter((id) => !(id in whole)) : gone);
    for (const [id, fields] of Object.entries(whole)) this.#replace(Number(id), fields);
    for (const [id, fields] of Object.entries(change)) {
      const target = this.#find(Number(id));
      if (target) this.#change(target, fields);
    }
    this.updated.emit();
  }

  smooth(target: Fields, name: string, options: SmoothOptions, now: number): number {
    const value = target[name];
    if (typeof value !== "number") throw new TypeError(`cannot smooth "${name}": it is ${String(value)}, not a number`);
    const tracks = this.#tracks.get(target) ?? new Map<string, Track>();
    const track = tracks.get(name) ?? new Track(this.tick, value);
    this.#tracks.set(target, tracks.set(name, track));
    return track.at(this.#clock.tickAt(now - this.delay), options);
  }

  #find(id: number): Fields | undefined {
    return id === STATE_ID ? this.state : this.entities.get(id);
  }

  #remove(ids: number[]): void {
    for (const id of ids) {
      const entity = this.entities.get(id);
      this.entities.delete(id);
      if (entity) this.left.emit(entity);
    }
  }

  #replace(id: number, fields: Fields): void {
    const known = this.#find(id);
    if (!known) {
      const entity = { ...fields, id };
      this.entities.set(id, entity);
      this.entered.emit(entity);
      return;
    }
    for (const name of Object.keys(known)) {
      if (Object.hasOwn(fields, name) || (name === "id" && id !== STATE_ID)) continue;
      delete known[name];
      this.#tracks.get(known)?.delete(name);
    }
    this.#change(known, fields);
  }

  #change(target: Fields, fields: Fields): void {
    Object.assign(target, fields);
    const tracks = this.#tracks.get(target);
    if (!tracks) return;
    const oldest = this.tick - ((this.delay + HISTORY) * this.#tickRate) / 1000;
    for (const [name, track] of tracks) {
      const value = fields[name];
      if (typeof value === "number") track.add(this.tick, value, oldest);
      else if (value !== undefined) tracks.delete(name);
    }
  }
}
