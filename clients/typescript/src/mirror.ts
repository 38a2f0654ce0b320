import { Handlers } from "./handlers.js";
import type { Fields, Frame } from "./wire.js";

/** An entity is the same object for as long as it is in view. */
export type Entity<Shape = Fields> = Shape & { readonly id: number };

const STATE_ID = 0;

/** The copy of what the player may see of a room. */
export class Mirror {
  readonly state: Fields = {};
  readonly entities = new Map<number, Entity>();
  readonly entered = new Handlers<[Entity]>();
  readonly left = new Handlers<[Entity]>();
  readonly updated = new Handlers<[]>();
  tick = 0;

  readonly #held = new WeakSet<object>();

  apply({ tick, room, whole = {}, change = {}, gone = [] }: Frame): void {
    this.tick = tick;
    this.#remove(room ? [...this.entities.keys()].filter((id) => !(id in whole)) : gone);
    for (const id in whole) this.#replace(Number(id), whole[id]);
    for (const id in change) {
      const target = this.find(Number(id));
      if (target) Object.assign(target, change[id]);
    }
    this.updated.emit();
  }

  find(id: number): Fields | undefined {
    return id === STATE_ID ? this.state : this.entities.get(id);
  }

  /** Whether it is one of the entities, or was. */
  hasHeld(entity: object): boolean {
    return this.#held.has(entity);
  }

  #remove(ids: number[]): void {
    for (const id of ids) {
      const entity = this.entities.get(id);
      this.entities.delete(id);
      if (entity) this.left.emit(entity);
    }
  }

  #replace(id: number, fields: Fields): void {
    const known = this.find(id);
    if (!known) {
      const entity = { ...fields, id };
      this.entities.set(id, entity);
      this.#held.add(entity);
      this.entered.emit(entity);
      return;
    }
    for (const name of Object.keys(known)) {
      if (Object.hasOwn(fields, name) || (name === "id" && id !== STATE_ID)) continue;
      delete known[name];
    }
    Object.assign(known, fields);
  }
}
