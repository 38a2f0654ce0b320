// The keys, values and edits inside a binary frame.

import { type BitReader, DamagedFrame } from "./bits.js";
import type { Fields } from "./wire.js";

const [FALSE, TRUE, INTEGER, FLOAT, STRING, ARRAY, OBJECT, REMOVED, OBJECT_EDIT, ARRAY_EDIT] = Array(10).keys();
const TYPE_BITS = 4;
const [TEXT_KEY, INTEGER_KEY] = [0, 1];
/** A value inside 100 tables. */
const MAX_DEPTH = 101;

/** Reads the values of one frame. An edit never changes a value of an earlier frame: it changes a copy. */
export class ValueReader {
  readonly #bits: BitReader;
  readonly #names: ReadonlyMap<number, string>;
  /** This frame's copies. A frame that edits one large value over and over pays for one copy. */
  readonly #copies = new Set<unknown>();

  constructor(bits: BitReader, names: ReadonlyMap<number, string>) {
    this.#bits = bits;
    this.#names = names;
  }

  key(): string {
    const code = this.#bits.count();
    if (code === INTEGER_KEY) return this.#bits.digits();
    const key = code === TEXT_KEY ? this.#bits.text() : this.#names.get(code);
    if (key === undefined) throw new DamagedFrame(`there is no name ${code}`);
    // This also keeps "__proto__" out.
    if (key.startsWith("_")) throw new DamagedFrame('a key starts with "_"');
    return key;
  }

  value(depth = 1): unknown {
    return this.#plain(this.#type(depth), depth);
  }

  /** Applies the next value to `fields[key]`, which it may replace, edit or remove. */
  edit(fields: Fields, key: string, depth = 1): void {
    const value = this.#edited(Object.hasOwn(fields, key) ? fields[key] : undefined, depth);
    if (value === undefined) delete fields[key];
    else fields[key] = value;
  }

  #type(depth: number): number {
    if (depth > MAX_DEPTH) throw new DamagedFrame("values are nested too deep");
    return this.#bits.bits(TYPE_BITS);
  }

  #plain(type: number, depth: number): unknown {
    const bits = this.#bits;
    switch (type) {
      case FALSE:
      case TRUE:
        return type === TRUE;
      case INTEGER:
        return bits.integer();
      case FLOAT:
        return bits.float();
      case STRING:
        return bits.text();
      case ARRAY: {
        const items = [];
        for (let left = bits.length(TYPE_BITS); left > 0; left--) items.push(this.value(depth + 1));
        return items;
      }
      case OBJECT: {
        const fields: Fields = {};
        while (bits.flag()) fields[this.key()] = this.value(depth + 1);
        return fields;
      }
      default:
        throw new DamagedFrame(`a value of type ${type} is out of place`);
    }
  }

  /** Returns undefined for a removal. */
  #edited(old: unknown, depth: number): unknown {
    const type = this.#type(depth);
    if (type === REMOVED) return undefined;
    if (type === OBJECT_EDIT) return this.#editedObject(old, depth);
    return type === ARRAY_EDIT ? this.#editedArray(old, depth) : this.#plain(type, depth);
  }

  #editedObject(old: unknown, depth: number): Fields {
    if (typeof old !== "object" || Array.isArray(old)) throw new DamagedFrame("an edit finds no object");
    const fields = (this.#copies.has(old) ? old : { ...old }) as Fields;
    this.#copies.add(fields);
    while (this.#bits.flag()) this.edit(fields, this.key(), depth + 1);
    return fields;
  }

  #editedArray(old: unknown, depth: number): unknown[] {
    if (!Array.isArray(old)) throw new DamagedFrame("an edit finds no array");
    const length = this.#bits.count();
    const items = this.#copies.has(old) ? old : old.slice(0, length);
    this.#copies.add(items);
    if (items.length > length) items.length = length;
    for (let last = -1; this.#bits.flag(); ) {
      const index = this.#bits.count();
      if (index <= last || index >= length || index > items.length)
        throw new DamagedFrame(`an edit has index ${index}`);
      items[index] = this.#edited(items[index], depth + 1);
      if (items[index] === undefined) throw new DamagedFrame("an array's item is removed");
      last = index;
    }
    if (items.length < length) throw new DamagedFrame("an array's new items are missing");
    return items;
  }
}
