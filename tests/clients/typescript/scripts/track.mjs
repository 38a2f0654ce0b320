// Frames, prediction and lag compensation, with a real server.

import assert from "node:assert/strict";
import test from "node:test";
import { newClient, newGuest, newProxy, newStore, TCP, TLS, until, WS, WSS } from "./kit.mjs";
import { run } from "./runner.mjs";

const find = ({ room }, wanted) => [...(room?.entities.values() ?? [])].find(wanted);
const ownOf = (client) => find(client, ({ owner }) => owner === client.player);
const droneOf = (client) => find(client, ({ kind }) => kind === "drone");

async function newRunner(url, options) {
  const client = await newGuest(url, options);
  await client.call("play");
  await until(() => client.room);
  return client;
}

async function flies(client) {
  const { x } = droneOf(client);
  await until(() => Math.abs(droneOf(client).x - x) > 1);
}

/** Runs to the right and jumps once, then stands until the server has got as far as the prediction. */
async function runAndRest(client, prediction) {
  const own = ownOf(client);
  const { x, jumps } = own;
  prediction.update({ x: 0, y: 0, jump: true });
  await until(() => prediction.update({ x: 1, y: 0 }).x > x + 100);
  await until(() => Math.abs(prediction.update({ x: 0, y: 0 }).x - own.x) < 1e-6 && own.x > x + 50);
  assert.equal(own.jumps, jumps + 1);
}

for (const url of [WS, WSS, TCP, TLS]) {
  test(`a prediction agrees with the server over ${url.split(":")[0]}`, async () => {
    const client = await newRunner(url);
    await runAndRest(client, client.room.predict(ownOf(client), "run", run));
  });
}

for (const frames of [undefined, "json"]) {
  test(`frames are ${frames ?? "binary"} after a login and after a resume, and a prediction goes on`, async () => {
    const proxy = await newProxy();
    const client = await newRunner(proxy.url, { frames });
    const prediction = client.room.predict(ownOf(client), "run", run);
    await runAndRest(client, prediction);
    proxy.link.close();
    await until(() => client.events.includes("online"));
    await flies(client);
    await runAndRest(client, prediction);
    const hasJson = proxy.links.map(({ seen }) => Buffer.concat(seen.down).includes("sys.state"));
    assert.deepEqual(hasJson, [frames === "json", frames === "json"]);
  });
}

test("the option takes only the two formats", () => {
  assert.throws(() => newClient(WS, { frames: "text" }), /"frames" must be "binary" or "json"/);
});

test("a page that is reloaded counts on from the last input", async () => {
  const [tokens, proxy] = [newStore(), await newProxy()];
  const before = await newRunner(TCP, { tokens });
  await runAndRest(before, before.room.predict(ownOf(before), "run", run));
  before.close();
  const after = newClient(proxy.url, { tokens });
  await after.resume();
  await until(() => after.room);
  await runAndRest(after, after.room.predict(ownOf(after), "run", run));
  assert.ok(proxy.link.requests().find(({ input }) => input).input > 5);
});

test("on each connection, the snapshot is acknowledged no later than with the first predicted input", async () => {
  const proxy = await newProxy();
  const client = await newGuest(proxy.url);
  let prediction;
  client.onRoom((room) => {
    prediction = room.predict(ownOf(client), "run", run);
    prediction.update({ x: 0, y: 0 });
  });
  // After a resume an input is overdue, and this update comes before the snapshot has been read.
  client.onStatus(() => prediction?.update({ x: 0, y: 0 }));
  await client.call("play");
  await until(() => prediction);
  await runAndRest(client, prediction);
  proxy.sever();
  await until(() => client.status === "reconnecting");
  const lostAt = performance.now();
  await until(() => prediction.update({ x: 0, y: 0 }) && performance.now() > lostAt + 1000 / client.room.tickRate);
  proxy.mend();
  await until(() => client.status === "online");
  await runAndRest(client, prediction);
  for (const link of [proxy.links[0], proxy.link]) {
    const requests = link.requests();
    const first = requests.findIndex(({ input }) => input);
    assert.ok(first > 0 && requests.slice(0, first + 1).some(({ ack }) => ack?.frame !== undefined));
  }
});

test("a damaged frame changes nothing, and the client resumes", async () => {
  const proxy = await newProxy();
  const client = await newRunner(proxy.url);
  const { room } = client;
  // Frame 9 says that the drone has gone, and ends there.
  proxy.link.frozen = true;
  proxy.link.client.write(Buffer.from([0, 0, 0, 4, 1, 9, 0b00111010, 0b01000000]));
  room.onLeave((entity) => entity.kind && client.events.push("left"));
  await until(() => client.events.includes("online"));
  await flies(client);
  assert.deepEqual([client.events, client.room], [["reconnecting", "online"], room]);
});

test("every input tells the room which tick the player is looking at", async () => {
  const proxy = await newProxy();
  const client = await newRunner(proxy.url);
  const { room } = client;
  await until(() => room.tick > 60);
  room.delay = 1500;
  room.smooth(droneOf(client), "x");
  await runAndRest(client, room.predict(ownOf(client), "run", run));
  room.send("rewind");
  const { tick, now } = await room.call("rewind");
  const inputs = proxy.link.requests().filter(({ cmd }) => cmd.startsWith("room."));
  assert.ok(inputs.every(({ seen }) => seen > 0));
  assert.equal(tick, inputs.at(-1).seen);
  assert.ok(now - tick > 30);
});
