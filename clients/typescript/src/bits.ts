// The codes of "Binary frames" in docs/protocol.md.

/** A binary frame breaks a rule of the protocol. */
export class DamagedFrame extends Error {
  override readonly name = "DamagedFrame";
}

const MAX_ZEROS = 52;
const MAX_INTEGER_BITS = 64;
/** Up to here, a number of bits fits JavaScript's 32-bit operators. */
const SMALL = 30;

const utf8 = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
const float = new DataView(new ArrayBuffer(8));

/** Reads bits, the highest of each byte first. Every method throws `DamagedFrame` rather than pass the end. */
export class BitReader {
  readonly #bytes: Uint8Array;
  readonly #end: number;
  #position = 0;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
    this.#end = bytes.length * 8;
  }

  flag(): boolean {
    const position = this.#take(1);
    return (this.#bytes[position >>> 3] & (128 >>> (position & 7))) !== 0;
  }

  /** A number of `width` bits, at most 53. */
  bits(width: number): number {
    if (width > SMALL) return this.bits(width - SMALL) * 2 ** SMALL + this.bits(SMALL);
    let position = this.#take(width);
    let value = 0;
    for (let left = width; left > 0; ) {
      const inByte = 8 - (position & 7);
      const taken = Math.min(inByte, left);
      value = (value << taken) | ((this.#bytes[position >>> 3] >>> (inByte - taken)) & ((1 << taken) - 1));
      position += taken;
      left -= taken;
    }
    return value;
  }

  count(): number {
    let zeros = 0;
    while (!this.flag()) if (++zeros > MAX_ZEROS) throw new DamagedFrame("a count is too long");
    return zeros === 0 ? 0 : (zeros > SMALL ? 2 ** zeros : 1 << zeros) - 1 + this.bits(zeros);
  }

  /** A count of things that take at least `bitsEach`, so that it is safe to allocate for them. */
  length(bitsEach: number): number {
    const count = this.count();
    if (count * bitsEach > this.#end - this.#position) throw new DamagedFrame(`there is no room for ${count} items`);
    return count;
  }

  delta(): number {
    const count = this.count();
    return count % 2 === 0 ? count / 2 : -(count + 1) / 2;
  }

  /** Above 2^53 it is rounded once, as `JSON.parse` would round it. */
  integer(): number {
    const width = this.#integerWidth();
    if (width === 0) return 0;
    const sign = this.flag() ? -1 : 1;
    const low = Math.min(width - 1, SMALL);
    const high = width - 1 - low;
    return sign * ((2 ** high + this.bits(high)) * 2 ** low + this.bits(low));
  }

  /** An integer's exact digits. */
  digits(): string {
    const width = this.#integerWidth();
    if (width === 0) return "0";
    const sign = this.flag() ? "-" : "";
    const low = Math.min(width - 1, SMALL);
    const high = width - 1 - low;
    return sign + ((BigInt(2 ** high + this.bits(high)) << BigInt(low)) + BigInt(this.bits(low)));
  }

  float(): number {
    for (let offset = 0; offset < 8; offset += 2) float.setUint16(offset, this.bits(16));
    const value = float.getFloat64(0);
    if (!Number.isFinite(value)) throw new DamagedFrame(`a float is ${value}`);
    return value;
  }

  text(): string {
    const bytes = new Uint8Array(this.length(8));
    for (let index = 0; index < bytes.length; index++) bytes[index] = this.bits(8);
    try {
      return utf8.decode(bytes);
    } catch {
      throw new DamagedFrame("a text is not UTF-8");
    }
  }

  /** Checks that only the zeros which fill the last byte are left. */
  finish(): void {
    const left = this.#end - this.#position;
    if (left >= 8 || this.bits(left) !== 0) throw new DamagedFrame("there are bits after its end");
  }

  #integerWidth(): number {
    const width = this.count();
    if (width > MAX_INTEGER_BITS) throw new DamagedFrame(`an integer has ${width} bits`);
    return width;
  }

  #take(width: number): number {
    const position = this.#position;
    if (position + width > this.#end) throw new DamagedFrame("it ends too soon");
    this.#position = position + width;
    return position;
  }
}
