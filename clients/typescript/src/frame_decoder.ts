import { BitReader, DamagedFrame } from "./bits.js";
import { ValueReader } from "./values.js";
import type { Fields, Frame, RoomInfo } from "./wire.js";

/** The first byte of a binary frame. JSON starts with no such byte. */
export const BINARY_FRAME = 1;

const MAX_NUMBER_BYTES = 8;
const [FIRST_NAME, LAST_NAME] = [2, 4095];
const SCALES = [1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12];
const [MAX_STEPS, MAX_SLOPE] = [2 ** 45, 2 ** 46];
const MAX_SKIPPED = 15;

/** A number with `decimals`, whose changes come as differences from a straight line. */
interface Tracked {
  readonly scale: number;
  readonly key: string;
  steps: number;
  slope: number;
}

/** What later frames build on. Nested values are shared with the frames that were returned, and never changed. */
interface Known {
  readonly tracked: Tracked[];
  readonly trackedKeys: Set<string>;
  readonly others: Fields;
}

function numberOf({ steps, slope, scale }: Tracked): number {
  if (Math.abs(steps) > MAX_STEPS || Math.abs(slope) > MAX_SLOPE) throw new DamagedFrame("a number is out of range");
  return steps / scale;
}

function fieldsOf({ tracked, others }: Known): Fields {
  const fields = { ...others };
  for (const each of tracked) fields[each.key] = numberOf(each);
  return fields;
}

function otherKey(values: ValueReader, { trackedKeys }: Known): string {
  const key = values.key();
  if (trackedKeys.has(key)) throw new DamagedFrame("a tracked field comes twice");
  return key;
}

function readFrameNumber(bits: BitReader): number {
  let number = 0;
  for (let index = 0; index < MAX_NUMBER_BYTES; index++) {
    const more = bits.flag();
    number += bits.bits(7) * 128 ** index;
    if (!more) return number;
  }
  throw new DamagedFrame("its number is too long");
}

function readRoom(bits: BitReader): RoomInfo {
  const text = bits.text();
  try {
    const room = JSON.parse(text);
    const hasNames = [room.id, room.code, room.kind].every((each) => typeof each === "string");
    if (hasNames && Number.isFinite(room.tick_rate) && room.tick_rate > 0) return room;
  } catch {}
  throw new DamagedFrame("its room is not valid");
}

function forEachId(bits: BitReader, read: (id: number) => void): void {
  for (let left = bits.length(1), id = -1; left > 0; left--) {
    id += 1 + bits.count();
    if (!Number.isSafeInteger(id)) throw new DamagedFrame("an id is too large");
    read(id);
  }
}

/** Turns one connection's binary frames, in order, into the frames that JSON would have brought. */
export class FrameDecoder {
  readonly #names = new Map<number, string>();
  readonly #entities = new Map<number, Known>();
  #tick = 0;
  #input = 0;
  #needsSnapshot = true;

  /** Throws `DamagedFrame`, after which it takes only a snapshot. What it has returned before is left intact. */
  decode(bytes: Uint8Array): Frame {
    const bits = new BitReader(bytes);
    const neededSnapshot = this.#needsSnapshot;
    this.#needsSnapshot = true;
    const frame = this.#readHead(bits);
    if (neededSnapshot && !frame.room) throw new DamagedFrame("no snapshot came before it");
    this.#readNames(bits);
    this.#readEntities(bits, frame);
    bits.finish();
    this.#needsSnapshot = false;
    return frame;
  }

  #readHead(bits: BitReader): Frame {
    if (bits.bits(8) !== BINARY_FRAME) throw new DamagedFrame("its first byte is not 1");
    const frame: Frame = { frame: readFrameNumber(bits), tick: 0, reportsStops: true };
    if (bits.flag()) {
      frame.room = readRoom(bits);
      this.#names.clear();
      this.#entities.clear();
      this.#tick = this.#input = 0;
    }
    if (bits.flag()) frame.partial = true;
    if (frame.room && frame.partial) throw new DamagedFrame("a snapshot is partial");
    this.#tick += bits.integer();
    this.#input += bits.integer();
    if (![this.#tick, this.#input].every((each) => Number.isSafeInteger(each) && each >= 0)) {
      throw new DamagedFrame("its tick or input is out of range");
    }
    frame.tick = this.#tick;
    if (this.#input > 0) frame.input = this.#input;
    return frame;
  }

  #readNames(bits: BitReader): void {
    for (let left = bits.length(2); left > 0; left--) {
      const index = bits.count();
      if (index < FIRST_NAME || index > LAST_NAME || this.#names.has(index)) {
        throw new DamagedFrame(`name ${index} is out of range or comes twice`);
      }
      this.#names.set(index, bits.text());
    }
  }

  #readEntities(bits: BitReader, frame: Frame): void {
    const values = new ValueReader(bits, this.#names);
    const gone = new Set<number>();
    const whole: Record<number, Fields> = {};
    const change: Record<number, Fields> = {};
    forEachId(bits, (id) => {
      if (!this.#entities.delete(id)) throw new DamagedFrame(`entity ${id} is gone, but never came`);
      gone.add(id);
    });
    forEachId(bits, (id) => {
      if (gone.has(id)) throw new DamagedFrame(`entity ${id} comes twice`);
      const known = readWhole(bits, values);
      this.#entities.set(id, known);
      whole[id] = fieldsOf(known);
    });
    forEachId(bits, (id) => {
      const known = this.#entities.get(id);
      if (!known || id in whole) throw new DamagedFrame(`entity ${id} changes, but never came or comes twice`);
      const skipped = bits.count();
      if (skipped > MAX_SKIPPED) throw new DamagedFrame(`a change skips ${skipped}`);
      if (skipped > 0) {
        frame.skipped ??= {};
        frame.skipped[id] = skipped;
      }
      const changed = readChange(bits, values, known, skipped);
      // In JSON, an entity that loses a field comes whole.
      if (changed) change[id] = changed;
      else whole[id] = fieldsOf(known);
    });
    Object.assign(frame, { gone: [...gone], whole, change });
  }
}

function readWhole(bits: BitReader, values: ValueReader): Known {
  const known: Known = { tracked: [], trackedKeys: new Set(), others: {} };
  for (let left = bits.length(4); left > 0; left--) {
    const key = otherKey(values, known);
    const scale = SCALES[bits.count()];
    if (!scale) throw new DamagedFrame("a number has too many decimals");
    known.tracked.push({ key, scale, steps: bits.integer(), slope: 0 });
    known.trackedKeys.add(key);
  }
  while (bits.flag()) known.others[otherKey(values, known)] = values.value();
  return known;
}

/** Applies a change to `known`. Returns the fields that have changed, or undefined if one was removed. */
function readChange(bits: BitReader, values: ValueReader, known: Known, skipped: number): Fields | undefined {
  const changed: Fields = {};
  for (const tracked of known.tracked) {
    if (!bits.flag()) continue;
    if (skipped === 0) {
      tracked.slope += bits.delta();
      tracked.steps += tracked.slope;
    } else {
      tracked.steps += tracked.slope * (skipped + 1) + bits.delta();
      tracked.slope += bits.delta();
    }
    changed[tracked.key] = numberOf(tracked);
  }
  let hasRemoved = false;
  while (bits.flag()) {
    const key = otherKey(values, known);
    values.edit(known.others, key);
    if (Object.hasOwn(known.others, key)) changed[key] = known.others[key];
    else hasRemoved = true;
  }
  return hasRemoved ? undefined : changed;
}
