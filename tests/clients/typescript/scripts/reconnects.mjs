import assert from "node:assert/strict";
import { test } from "node:test";
import { fails, newGuest, newProxy, swallowAnswer, TCP, until, upTo, WS } from "./kit.mjs";

test("a short break replays pushes and answers, and is no new login", async () => {
  const proxy = await newProxy();
  const [client, friend] = [await newGuest(proxy.url), await newGuest()];
  const ran = client.call("step", { n: 1 });
  await swallowAnswer(proxy.link);
  proxy.sever();
  await until(() => client.status === "reconnecting");
  const queued = client.call("step", { n: 2 });
  await fails(client.call("step", { n: 3 }, { timeout: 10 }), "not_sent", /no connection/);
  await friend.call("push", { to: client.player, count: 3 });
  proxy.mend();
  assert.deepEqual([await ran, await queued, await client.call("ledger")], [1, 2, [1, 2]]);
  assert.deepEqual([client.notes, client.events], [upTo(3), ["reconnecting", "online"]]);
});

test("when too much was missed, sent calls fail and are not sent again, and the others go on", async () => {
  const proxy = await newProxy();
  const [client, friend] = [await newGuest(proxy.url), await newGuest()];
  await client.call("push", { to: client.player, count: 2 });
  const ran = fails(client.call("step", { n: 1 }), "outcome_unknown");
  await swallowAnswer(proxy.link);
  const neverArrived = fails(client.call("step", { n: 2 }), "outcome_unknown");
  proxy.sever();
  await until(() => client.status === "reconnecting");
  const queued = client.call("step", { n: 3 });
  await friend.call("push", { to: client.player, count: 1100 });
  proxy.mend();
  await Promise.all([ran, neverArrived, queued]);
  assert.deepEqual(await client.call("ledger"), [1, 3]);

  // The new login counts its pushes from 1.
  proxy.sever();
  await friend.call("push", { to: client.player, count: 3 });
  proxy.mend();
  await client.call("echo");
  assert.deepEqual(client.notes, [1, 2, 1, 2, 3]);
  assert.deepEqual(client.events, ["reconnecting", "online", "login", "reconnecting", "online"]);
});

test("an answer that was too large to keep gives outcome_unknown", async () => {
  const proxy = await newProxy();
  const client = await newGuest(proxy.url);
  swallowAnswer(proxy.link).then(() => proxy.link.close());
  await fails(client.call("large", { count: 100_000 }), "outcome_unknown", /was lost/);
  assert.deepEqual(client.events, ["reconnecting", "online"]);
});

test("a call that has timed out is not sent again", async () => {
  const proxy = await newProxy();
  const client = await newGuest(proxy.url);
  proxy.link.budget.up = 0;
  await fails(client.call("step", { n: 1 }, { timeout: 20 }), "timed_out");
  proxy.link.close();
  assert.deepEqual(await client.call("ledger"), []);
});

for (const url of [WS, TCP]) {
  test(`the heartbeat finds a dead network, and a dead attempt to reconnect, on ${url.split(":")[0]}`, async () => {
    const proxy = await newProxy(url);
    const client = await newGuest(proxy.url, { heartbeat: 100 });
    proxy.link.frozen = true;
    proxy.onLink = (link) => {
      link.frozen = true;
      proxy.mend();
    };
    assert.equal(await client.call("step", { n: 1 }), 1);
    assert.ok(proxy.links.length >= 3);
  });
}

test("pings keep a quiet connection", async () => {
  const proxy = await newProxy();
  const client = await newGuest(proxy.url, { heartbeat: 1500 });
  await until(() => proxy.link.requests().filter(({ cmd, id }) => id && cmd === "sys.ping").length === 2);
  assert.deepEqual(client.events, []);
});

test("the waits between tries double up to their limit, and differ", async (context) => {
  const proxy = await newProxy();
  const client = await newGuest(proxy.url, { backoff: 1e6, maxBackoff: 8e6 });
  const waits = [];
  const setTimer = globalThis.setTimeout;
  context.mock.method(globalThis, "setTimeout", (ring, delay) => {
    return setTimer(ring, delay > 1e5 && waits.push(delay) ? 0 : delay);
  });
  proxy.sever();
  await until(() => waits.length >= 6);
  client.close();
  [1e6, 2e6, 4e6, 8e6, 8e6, 8e6].forEach((most, index) => {
    assert.ok(waits[index] >= most / 2 && waits[index] <= most, String(waits));
  });
  assert.equal(new Set(waits).size, waits.length);
});
