// The decoder of binary frames, given frames that break the protocol.

import assert from "node:assert/strict";
import test from "node:test";
import { deepFreeze } from "./freeze.mjs";
import { newGuest, until } from "./kit.mjs";
import { FrameDecoder } from "./node_modules/skyloom-client/dist/frame_decoder.js";
import { Mirror } from "./node_modules/skyloom-client/dist/mirror.js";
import { seededRandom } from "./random.mjs";

const seed = Number(process.env.SKYLOOM_SEED ?? 1);
const MUTANTS = Number(process.env.SKYLOOM_MUTANTS ?? 5000);

// The codes of docs/protocol.md, as strings of bits.
const fixed = (value, width) => value.toString(2).padStart(width, "0");
const count = (value) => fixed(BigInt(value) + 1n, 2 * (BigInt(value) + 1n).toString(2).length - 1);
const text = (value) =>
  count(Buffer.from(value).length) + [...Buffer.from(value)].map((byte) => fixed(byte, 8)).join("");
const key = (name) => count(0) + text(name);
const type = (number) => fixed(number, 4);
const list = (...items) => count(items.length) + items.join("");
const entries = (...items) => `${items.map((item) => `1${item}`).join("")}0`;
function integer(value) {
  const magnitude = (value < 0 ? -value : value).toString(2);
  return magnitude === "0" ? count(0) : count(magnitude.length) + (value < 0 ? "1" : "0") + magnitude.slice(1);
}

const ROOM = { id: "a", code: "A", kind: "test", tick_rate: 10 };

function frame({ room, partial = "0", tick = 1, names = list(), gone = list(), whole = list(), change = list() }) {
  const head = `${fixed(1, 8)}${fixed(7, 8)}${room ? `1${text(JSON.stringify(room))}` : "0"}${partial}`;
  const bits = head + integer(tick) + integer(0) + names + gone + whole + change;
  return Buffer.from(bits.match(/.{1,8}/g).map((byte) => Number.parseInt(byte.padEnd(8, "0"), 2)));
}

const tracked = (name, digits, steps) => key(name) + count(digits) + integer(steps);
const wholeOf = (...fields) => ({ whole: list(count(2) + list() + entries(...fields)) });
const changeOf = (...fields) => ({ change: list(`${count(1)}${count(0)}0${entries(...fields)}`) });

/** Its entity 1 is { x: 1.5, list: [true, false], map: {} }. */
function newDecoder() {
  const decoder = new FrameDecoder();
  const others = entries(key("list") + type(5) + list(type(1), type(0)), count(2) + type(6) + entries());
  const whole = list(count(1) + list(tracked("x", 1, 15)) + others);
  deepFreeze(decoder.decode(frame({ room: ROOM, names: list(count(2) + text("map")), whole })));
  return decoder;
}

test("frames that are written from the protocol's page are understood", () => {
  const decoder = newDecoder();
  const edits = entries(
    key("list") + type(9) + count(3) + entries(count(2) + type(2) + integer(-(2n ** 63n))),
    count(2) + type(8) + entries(count(1) + integer(2n ** 62n + 1n) + type(4) + text("é")),
  );
  const first = decoder.decode(frame({ change: list(`${count(1)}${count(0)}1${count(2)}${edits}`) }));
  assert.deepEqual(first.change, {
    1: { x: 1.6, list: [true, false, -(2 ** 63)], map: { "4611686018427387905": "é" } },
  });
  const removal = entries(key("list") + type(7), key("map") + type(7));
  const second = decoder.decode(frame({ change: list(`${count(1)}${count(3)}1${count(1)}${count(0)}${removal}`) }));
  assert.deepEqual([second.tick, second.whole, second.skipped], [3, { 1: { x: 1.9 } }, { 1: 3 }]);
});

const nested = (depth) => (type(5) + count(1)).repeat(depth) + type(1);
const listEdit = (length, ...items) => changeOf(key("list") + type(9) + count(length) + entries(...items));

for (const [what, parts, message] of [
  ["more ids than bits", { gone: count(2 ** 40) }, /no room/],
  ["more items than bits", wholeOf(key("a") + type(5) + count(2 ** 31)), /no room/],
  ["a text longer than the frame", wholeOf(key("a") + type(4) + count(2 ** 50)), /no room/],
  ["an array that grows with no items", listEdit(2 ** 32), /missing/],
  ["a hole in an array", listEdit(2 ** 32, count(2 ** 31) + type(1)), /index/],
  ["indexes that do not rise", listEdit(2, count(1) + type(1), count(1) + type(1)), /index/],
  ["an item that is removed", listEdit(2, count(1) + type(7)), /removed/],
  ["an endless count", { gone: "0".repeat(60) }, /too long/],
  ["values that are nested too deep", wholeOf(key("a") + nested(101)), /too deep/],
  ["a key that would set a prototype", wholeOf(key("__proto__") + type(6) + entries()), /starts with/],
  ["an edit of what an object inherits", changeOf(key("constructor") + type(8) + entries()), /no object/],
  ["an edit of the wrong kind", changeOf(key("map") + type(9) + count(0) + entries()), /no array/],
  ["an edit in a whole entity", wholeOf(key("a") + type(8) + entries()), /out of place/],
  ["an entry for a tracked field", changeOf(key("x") + type(1)), /tracked/],
  ["a name that never came", wholeOf(count(3) + type(1)), /no name/],
  ["a name that comes twice", { names: list(count(2) + text("a")) }, /twice/],
  ["text that is not UTF-8", wholeOf(key("a") + type(4) + text([0xff])), /UTF-8/],
  ["a float that is not finite", wholeOf(key("a") + type(3) + "1".repeat(64)), /NaN/],
  ["too many decimals", { whole: list(count(2) + list(tracked("x", 13, 0)) + entries()) }, /decimals/],
  ["steps out of range", { change: list(`${count(1)}${count(0)}1${count(2 ** 47)}0`) }, /out of range/],
  ["too many skipped changes", { change: list(`${count(1)}${count(16)}00`) }, /skips/],
  ["an entity that never came", { gone: list(count(5)) }, /never came/],
  ["an entity in two lists", { gone: list(count(1)), whole: list(count(1) + list() + entries()) }, /twice/],
  ["a tick below 0", { tick: -5 }, /tick/],
  ["a room with no tick rate", { room: { ...ROOM, tick_rate: 0 } }, /room/],
  ["a partial snapshot", { room: ROOM, partial: "1" }, /partial/],
  ["bits after the end", { change: `${list()}1` }, /after its end/],
]) {
  test(`a frame with ${what} is refused, and so is the next`, () => {
    const decoder = newDecoder();
    assert.throws(() => decoder.decode(frame(parts)), { name: "DamagedFrame", message });
    assert.throws(() => decoder.decode(frame({ tick: 9 })), /no snapshot/);
  });
}

test("values may be nested 100 deep", () => {
  assert.equal(
    newDecoder()
      .decode(frame(wholeOf(key("a") + nested(100))))
      .whole[2].a.flat(Infinity)[0],
    true,
  );
});

/** A snapshot of a world that is well under way, and the frames after it. */
async function recordFrames(context, wanted) {
  const client = await newGuest();
  const lua = (code) => client.call("lua", { code });
  const { id } = await lua(`return rooms.create("chaos", { data = { seed = ${seed} } })`);
  await lua(`while rooms.stats("${id}").ticks < 100 do skynet.sleep(1) end`);
  const { mock } = context.mock.method(FrameDecoder.prototype, "decode");
  await client.call("join", { room: id, data: true });
  await until(() => mock.calls.length >= wanted);
  const frames = mock.calls.slice(0, wanted).map((call) => Buffer.from(call.arguments[0]));
  mock.restore();
  await lua(`rooms.close("${id}")`);
  return frames;
}

test("a real frame that is damaged at random is refused or understood, and never changes an earlier one", async (context) => {
  const frames = await recordFrames(context, 12);
  const random = seededRandom(seed);
  const mutations = [
    (bytes, at) => bytes.fill(bytes[at] ^ (1 << random(8)), at, at + 1),
    (bytes, at) => bytes.fill([0, 255, random(256)][random(3)], at, Math.min(at + 1 + random(8), bytes.length)),
    (bytes, at) => Buffer.concat([bytes.subarray(0, at + 1), bytes.subarray(at + 1 + random(4))]),
    (bytes, at) => Buffer.concat([bytes.subarray(0, at + 1), frames[random(frames.length)].subarray(random(20))]),
  ];
  const outcomes = { refused: 0, understood: 0 };
  for (let trial = 0; trial < MUTANTS; trial++) {
    const [decoder, mirror, victim] = [new FrameDecoder(), new Mirror(), random(frames.length)];
    for (const bytes of frames.slice(0, victim)) mirror.apply(deepFreeze(decoder.decode(bytes)));
    let mutant = Buffer.from(frames[victim]);
    for (let left = 1 + random(2); left > 0; left--) mutant = mutations[random(4)](mutant, random(mutant.length));
    try {
      for (const bytes of [mutant, ...frames.slice(victim + 1, victim + 3)])
        mirror.apply(deepFreeze(decoder.decode(bytes)));
      outcomes.understood++;
    } catch (error) {
      const history = [...frames.slice(0, victim), mutant];
      if (error.name !== "DamagedFrame") assert.fail(`${error.stack}\n${history.map((each) => each.toString("hex"))}`);
      outcomes.refused++;
    }
  }
  assert.ok(outcomes.refused > MUTANTS / 4 && outcomes.understood > 0, JSON.stringify(outcomes));

  for (let length = 0; length < frames[0].length; length++) {
    assert.throws(() => new FrameDecoder().decode(frames[0].subarray(0, length)), { name: "DamagedFrame" });
  }
});
