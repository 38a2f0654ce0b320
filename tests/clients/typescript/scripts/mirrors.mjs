// Plays in a world of random changes, through connections that are cut and stalled at random, and compares each
// client's mirror after every frame with what the rules of sight say. It prints a report.
// Players alternate between binary and JSON frames. Two spectators, one of each, must have equal mirrors.
// Usage: node mirrors.mjs SEED ROUNDS [BUDGET]

import { setTimeout as sleep } from "node:timers/promises";
import { inspect, isDeepStrictEqual } from "node:util";
import { Client } from "skyloom-client";
import { deepFreeze } from "./freeze.mjs";
import { FrameDecoder } from "./node_modules/skyloom-client/dist/frame_decoder.js";
import { startProxy } from "./proxy.mjs";
import { seededRandom } from "./random.mjs";
import { holdsSecret, sightOf } from "./sight.mjs";

const PLAYERS = 6;
const FORMATS = ["binary", "json"];
const [seed, rounds, budget] = process.argv.slice(2).map(Number);
const random = seededRandom(seed);

const report = { frames: 0, binary: 0, compared: 0, snapshots: 0, secrets: 0, hidden: 0, heldBack: 0, findings: {} };
if (budget) report.waiting = 0;
const find = (finding, example) => (report.findings[finding] ??= example);

/** Nested values are frozen and not copied, so a library that edits one in place fails. */
function copyOf({ state, entities }) {
  const copy = (fields) => deepFreeze({ ...fields });
  return { state: copy(state), entities: new Map([...entities].map(([id, entity]) => [id, copy(entity)])) };
}

// The library would get over a frame that it refuses, by reconnecting.
const { decode } = FrameDecoder.prototype;
FrameDecoder.prototype.decode = function (bytes) {
  report.binary++;
  try {
    return decode.call(this, bytes);
  } catch (error) {
    find("frame refused", error.message);
    throw error;
  }
};

const host = new Client(process.env.WS);
await host.guest();
const lua = (code) => host.call("lua", { code });
const { id } = await lua(`return rooms.create("chaos", { data = { seed = ${seed}, budget = ${budget ?? "nil"} } })`);
const ask = (call, data = "nil") => lua(`return rooms.call("${id}", "${call}", ${data})`);

const sightings = [];
const players = [];
for (let count = 0; count < PLAYERS; count++) {
  const proxy = await startProxy(count % 4 < 2 ? process.env.WS : process.env.TCP);
  const client = new Client(proxy.url, { backoff: 5, maxBackoff: 20, frames: FORMATS[count % 2] });
  client.onRoom((room) => {
    const told = new Set();
    room.onEnter((entity) => (told.has(entity) ? find("entered twice", entity) : told.add(entity)));
    room.onLeave((entity) => told.delete(entity) || find("left without entering", entity));
    let mirror;
    const note = () => {
      const before = mirror;
      mirror = copyOf(room);
      sightings.push({ player: client.player, tick: room.tick, mirror, before });
      if (!isDeepStrictEqual(told, new Set(room.entities.values()))) find("events differ", room.tick);
    };
    room.onUpdate(note);
    queueMicrotask(note); // the snapshot, once the handlers above have had its entities
  });
  client.onStatus((status) => status === "online" && report.snapshots++);
  await client.guest();
  await client.call("join", { room: id });
  players.push({ client, proxy });
}

/** By tick, the mirror of the spectator whose frame came first. */
const watched = new Map();
const spectators = FORMATS.map((frames) => new Client(process.env.WS, { frames }));
for (const client of budget ? [] : spectators) {
  client.onRoom((room) =>
    room.onUpdate(() => {
      const [mirror, other] = [copyOf(room), watched.get(room.tick)];
      if (!other) return watched.set(room.tick, mirror);
      if (!isDeepStrictEqual(mirror, other)) find("formats differ", differenceOf(mirror, other));
      watched.delete(room.tick);
      report.compared++;
    }),
  );
  await client.guest();
  await client.call("join", { room: id, data: true });
}
if (budget) delete report.compared;

async function until(condition, deadline = Date.now() + 30_000) {
  while (!(await condition()) && Date.now() < deadline) await sleep(5);
  return condition();
}

const mishaps = [
  ({ proxy }) => proxy.link.close(),
  async ({ proxy }) => {
    proxy.sever();
    await sleep(random(100));
    proxy.mend();
  },
  // In the middle of a frame.
  ({ proxy: { link } }) => Object.assign(link, { budget: { up: Infinity, down: random(500) }, onSpent: link.close }),
  async ({ client }) => {
    client.close();
    await client.resume().catch(() => client.resume());
  },
  async ({ client }) => {
    await lua(`rooms.leave(${client.player})`);
    await lua(`rooms.join(${client.player}, "${id}")`);
  },
];

/** Until the server has been holding frames back for a while. */
async function stall({ proxy }) {
  const heldBack = async () => (await lua(`return rooms.stats("${id}")`)).held_back;
  const before = await heldBack();
  proxy.link.server.pause();
  await until(async () => (await heldBack()) > before + 20);
  proxy.link.server.resume();
  report.heldBack++;
}

const truths = new Map();
for (let round = 0; round < rounds && Object.keys(report.findings).length === 0; round++) {
  await ask("set_still", false);
  if (round % 8 === 0) await stall(players[random(PLAYERS)]);
  for (let count = 0; count < 4; count++) {
    await mishaps[random(mishaps.length)](players[random(PLAYERS)]);
    await sleep(random(40));
  }

  // Once the world stands still, every mirror must catch up with it, with no frame owed.
  const stilledAt = await ask("set_still", true);
  let now;
  const fetchTruths = async () => {
    const answer = await ask("truths");
    for (const [tick, truth] of Object.entries(answer.truths)) truths.set(Number(tick), JSON.parse(truth));
    for (const fault of answer.faults) find("the room", fault);
    now = JSON.parse(answer.now);
    return answer.tick > stilledAt;
  };
  await until(fetchTruths);
  const isCurrent = ({ client }) => client.room && isDeepStrictEqual(copyOf(client.room), sightOf(now, client.player));
  const caughtUp = until(() => players.every(isCurrent) || sightings.some(faultIn));
  if (!(await caughtUp)) find("never caught up", round);
  for (const { id: player, told } of now.players) {
    const ids = Array.isArray(told) ? told.map((_, index) => index + 1) : Object.keys(told).map(Number);
    if (!isDeepStrictEqual(new Set(ids), new Set(sightOf(now, player).entities.keys()))) find("view events", round);
  }

  const taken = sightings.splice(0);
  await fetchTruths();
  for (const sighting of taken) {
    const entities = [...sighting.mirror.entities.values()];
    const { player, tick, mirror } = sighting;
    const sight = sightOf(truths.get(tick), player);
    if ([mirror.state, ...entities].some((each) => holdsSecret(each, player))) find("holds another's secret", tick);
    if (faultIn(sighting)) find("mirror differs", faultIn(sighting));
    if (budget && !isDeepStrictEqual(mirror, sight)) report.waiting++;
    report.frames++;
    report.secrets += entities.filter((entity) => "secret" in entity).length;
    report.hidden += truths.get(tick).entities.length - entities.length;
  }
}

/** Says how a mirror differs from the truth. With a budget, an entity may be missing, or as in the frame before. */
function faultIn({ player, tick, mirror, before }) {
  if (!truths.has(tick)) return undefined;
  const sight = sightOf(truths.get(tick), player);
  for (const id of budget ? sight.entities.keys() : []) {
    const entity = mirror.entities.get(id);
    if (!entity) sight.entities.delete(id);
    else if (isDeepStrictEqual(entity, before?.entities.get(id))) sight.entities.set(id, entity);
  }
  return isDeepStrictEqual(mirror, sight) ? undefined : differenceOf(mirror, sight);
}

/** The path to the first difference, and the two values there. */
function differenceOf(one, other, path = "") {
  [one, other] = [one, other].map((each) => (each instanceof Map ? Object.fromEntries(each) : each));
  const areAlike = typeof one === "object" && typeof other === "object" && Array.isArray(one) === Array.isArray(other);
  const key = areAlike
    ? Object.keys({ ...one, ...other }).find((key) => !isDeepStrictEqual(one[key], other[key]))
    : undefined;
  return key === undefined
    ? `${path}: ${inspect(one)}, ${inspect(other)}`
    : differenceOf(one[key], other[key], `${path}/${key}`);
}

for (const { client, proxy } of players) {
  client.close();
  proxy.stop();
}
for (const client of [host, ...spectators]) client.close();
console.log(JSON.stringify(report));
