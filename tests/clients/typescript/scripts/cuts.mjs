// Players play through proxies that cut their connections at random. Prints what was cut and what went wrong, as JSON.
// usage: node cuts.mjs SEED CUTS

import { Client } from "skyloom-client";
import { startProxy } from "./proxy.mjs";

const PLAYERS = 8;
const [seed, wanted] = process.argv.slice(2).map(Number);
const cuts = { all: 0, up: 0, down: 0 };
const findings = new Map();
const find = (kind, example) => findings.has(kind) || findings.set(kind, example);

/** Gives integers below its argument. Each has a stream of its own, which timing elsewhere cannot shift. */
function dice(stream) {
  let state = BigInt(seed * 1000 + stream);
  return (below) => {
    state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n);
    return Number(state >> 33n) % below;
  };
}

const WAYS = {
  closed: (link) => link.close(),
  reset(link) {
    link.client.resetAndDestroy();
    link.server.resetAndDestroy();
  },
  // The server goes on writing to a peer that is gone, until the resume takes its place.
  "unknown to the server": (link) => link.client.end(),
  "late bytes"(link, delay) {
    link.client.end();
    setTimeout(() => link.deliverLate(), delay);
  },
  // Only the heartbeat can tell.
  silent() {},
};

function cutAtRandom(roll) {
  return (link) => {
    // One in four falls in the handshake, the login or the start of the replay.
    link.budget[roll(2) ? "up" : "down"] = roll(4) ? roll(6000) : roll(500);
    const way = roll(40) ? Object.keys(WAYS)[roll(4)] : "silent";
    const delay = roll(40);
    link.onSpent = (direction) => {
      for (const key of ["all", direction, way]) cuts[key] = (cuts[key] ?? 0) + 1;
      WAYS[way](link, delay);
    };
  };
}

async function join(index) {
  const proxy = await startProxy(index % 2 ? process.env.WS : process.env.TCP, cutAtRandom(dice(index)));
  const client = new Client(proxy.url, { backoff: 2, maxBackoff: 20, heartbeat: 250, timeout: 60_000 });
  const player = { proxy, client, roll: dice(PLAYERS + index), steps: 0, heard: new Map() };
  client.on("step", ({ from, n }) =>
    player.heard
      .set(from, player.heard.get(from) ?? [])
      .get(from)
      .push(n),
  );
  await client.guest();
  client.onLogin(() => find("a login was lost", `player ${client.player}`));
  client.onStatus((status, reason) => reason && find("a client gave up", `${status}: ${reason.message}`));
  return Object.assign(player, { id: client.player });
}

async function step(player, to) {
  const { client, roll } = player;
  const n = ++player.steps;
  const args = { n, to, nap: roll(10) === 0, save: roll(50) === 0, filler: "金x".repeat(roll(30)) };
  try {
    const place = await client.call("step", args);
    if (place !== n) find("a reply was wrong", `${place} for step ${n} of player ${player.id}`);
  } catch (error) {
    find("a call failed", error.message);
  }
}

/** `numbers` must be 1 to `last`. */
function audit(numbers, last, what, whose) {
  const distinct = new Set(numbers).size;
  if (distinct < numbers.length) find(`${what} repeated`, whose);
  if (distinct < last) find(`${what} lost`, whose);
  if (numbers.some((n, index) => n < numbers[index - 1])) find(`${what} out of order`, whose);
}

const players = await Promise.all(Array.from({ length: PLAYERS }, (_, index) => join(index)));
const ids = players.map(({ id }) => id);

// Rounds keep anyone from falling further behind than the server keeps pushes for.
while (cuts.all < wanted && !findings.has("a client gave up")) {
  const burst = (player) => Array.from({ length: 1 + player.roll(12) }, () => step(player, ids));
  await Promise.all(players.flatMap(burst));
}

let pushes = 0;
for (const player of players) {
  // The next connection is left whole, for the ledger. Its reply comes behind every push.
  player.proxy.onLink = () => {};
  const ledger = await player.client.call("ledger").catch(() => []);
  audit(ledger, player.steps, "command", `player ${player.id}`);
  for (const sender of players) {
    const heard = player.heard.get(sender.id) ?? [];
    audit(heard, sender.steps, "push", `from ${sender.id} to ${player.id}`);
    pushes += heard.length;
  }
  player.client.close();
  player.proxy.stop();
}
const commands = players.reduce((sum, { steps }) => sum + steps, 0);
console.log(JSON.stringify({ cuts, commands, pushes, findings: Object.fromEntries(findings) }));
