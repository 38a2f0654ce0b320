// Plays in a world of random changes, through connections that are cut and stalled at random, and compares each
// client's mirror after every frame with what the rules of sight say. It prints a report.
// Usage: node mirrors.mjs SEED ROUNDS

import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { Client } from "skyloom-client";
import { startProxy } from "./proxy.mjs";

const PLAYERS = 5;
const PRIVATE = ["secret", "hand"];
const [seed, rounds] = process.argv.slice(2).map(Number);

let randomState = seed;
function random(count) {
  randomState = (Math.imul(randomState, 1664525) + 1013904223) >>> 0;
  return Math.floor((randomState / 2 ** 32) * count);
}

const isPlaced = (thing) => typeof thing?.x === "number" && typeof thing.y === "number";

function visibleFields(fields, player, owns = fields.owner === player) {
  if (typeof fields !== "object" || Array.isArray(fields)) return fields;
  const allowed = Object.entries(fields).filter(([name]) => !name.startsWith("_") && (owns || !PRIVATE.includes(name)));
  return Object.fromEntries(allowed.map(([name, value]) => [name, visibleFields(value, player, owns)]));
}

function sightOf(truth, player) {
  const { focus, view } = truth.players.find(({ id }) => id === player);
  const isNear = ({ x, y }) => isPlaced(focus) && (x - focus.x) ** 2 + (y - focus.y) ** 2 <= view ** 2;
  const seen = truth.entities.filter((each) => view >= 1e9 || !isPlaced(each) || each.owner === player || isNear(each));
  return {
    state: visibleFields(truth.state, player),
    entities: new Map(seen.map((entity) => [entity.id, visibleFields(entity, player)])),
  };
}

const report = { frames: 0, snapshots: 0, secrets: 0, hidden: 0, heldBack: 0, findings: {} };
const find = (finding, example) => (report.findings[finding] ??= example);
const copyOf = ({ state, entities }) => structuredClone({ state, entities });

const host = new Client(process.env.WS);
await host.guest();
const lua = (code) => host.call("lua", { code });
const { id } = await lua(`return rooms.create("chaos", { data = ${seed} })`);
const ask = (call, data = "nil") => lua(`return rooms.call("${id}", "${call}", ${data})`);

const sightings = [];
const players = [];
for (let count = 0; count < PLAYERS; count++) {
  const proxy = await startProxy(count % 2 ? process.env.WS : process.env.TCP);
  const client = new Client(proxy.url, { backoff: 5, maxBackoff: 20 });
  client.onRoom((room) => {
    const told = new Set();
    room.onEnter((entity) => (told.has(entity) ? find("entered twice", entity) : told.add(entity)));
    room.onLeave((entity) => told.delete(entity) || find("left without entering", entity));
    const note = () => {
      sightings.push({ player: client.player, tick: room.tick, mirror: copyOf(room) });
      if (!isDeepStrictEqual(told, new Set(room.entities.values()))) find("events differ", room.tick);
    };
    room.onUpdate(note);
  });
  client.onStatus((status) => status === "online" && report.snapshots++);
  await client.guest();
  await client.call("join", { room: id });
  players.push({ client, proxy });
}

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
  const caughtUp = until(() => players.every(isCurrent) || sightings.some(isWrong));
  if (!(await caughtUp)) find("never caught up", round);
  for (const { id: player, told } of now.players) {
    const ids = Array.isArray(told) ? told.map((_, index) => index + 1) : Object.keys(told).map(Number);
    if (!isDeepStrictEqual(new Set(ids), new Set(sightOf(now, player).entities.keys()))) find("view events", round);
  }

  const taken = sightings.splice(0);
  await fetchTruths();
  for (const sighting of taken) {
    const entities = [...sighting.mirror.entities.values()];
    const withSecrets = entities.filter((entity) => PRIVATE.some((name) => name in entity));
    if (withSecrets.some(({ owner }) => owner !== sighting.player)) find("holds another's secret", sighting.tick);
    if (isWrong(sighting)) find("mirror differs", sighting.tick);
    report.frames++;
    report.secrets += withSecrets.length;
    report.hidden += truths.get(sighting.tick).entities.length - entities.length;
  }
}

function isWrong({ player, tick, mirror }) {
  return truths.has(tick) && !isDeepStrictEqual(mirror, sightOf(truths.get(tick), player));
}

for (const { client, proxy } of players) {
  client.close();
  proxy.stop();
}
host.close();
console.log(JSON.stringify(report));
