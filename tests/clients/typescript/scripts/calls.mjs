import assert from "node:assert/strict";
import { test } from "node:test";
import { Client } from "skyloom-client";
import { fails, newClient, newGuest, newProxy, TCP, TLS, timeOutAfterOneTry, until, upTo, WS, WSS } from "./kit.mjs";

for (const url of [WS, TCP, WSS, TLS]) {
  const scheme = url.split(":")[0];

  test(`results, refusals and pushes arrive on ${scheme}`, async () => {
    const client = await newGuest(url);
    assert.deepEqual(await client.call("echo", { text: "你好", list: [1, 2.5] }), { text: "你好", list: [1, 2.5] });
    await fails(client.call("refuse"), "too_poor", /not enough gold/);
    assert.equal(await client.call("large", { count: 300_000 }), "金".repeat(300_000));
    await client.call("push", { to: client.player, count: 3 });
    assert.deepEqual(client.notes, [1, 2, 3]);
  });

  test(`code that awaits a reply runs before the push behind it on ${scheme}`, async () => {
    const client = await newGuest(url);
    await client.call("push_soon");
    assert.deepEqual(client.notes, []);
    await until(() => client.notes.length === 1);
  });
}

test("an error tells whether the game wrote its message", async () => {
  const client = await newGuest();
  const calls = [client.call("refuse"), client.call("no_such_command"), client.call("echo", { n: Number.NaN })];
  const fromGame = await Promise.all(calls.map((call) => call.catch((error) => error.fromGame)));
  assert.deepEqual(fromGame, [true, false, false]);
});

test("a result that the database has not stored is announced before it arrives", async () => {
  const [client, other] = [await newGuest(), await newGuest()];
  const events = [];
  const step = async (n) => events.push(await client.call("step", { n }, { onUnconfirmed: () => events.push("?") }));
  await step(1);
  await other.call("fail_saves", { player: client.player });
  await step(2);
  await other.call("allow_saves");
  assert.deepEqual(events, [1, "?", 2]);
});

test("a certificate for another name is refused, and the error says so", async (context) => {
  for (const url of [WSS, TLS]) {
    await fails(timeOutAfterOneTry(context, url.replace("127.0.0.1", "localhost")), "not_sent", /altnames/);
  }
});

test("calls made during the login, and more than fit on the way, run in order", async () => {
  const client = newClient();
  client.guest();
  assert.deepEqual(await Promise.all(upTo(500).map((n) => client.call("step", { n }))), upTo(500));
  assert.deepEqual(await client.call("ledger"), upTo(500));
});

test("a call that times out says whether it was sent, and its late answer does no harm", async () => {
  const [client, friend] = [await newGuest(), await newGuest()];
  await fails(client.call("hold", {}, { timeout: 20 }), "timed_out");
  const behind = upTo(64).map((n) => client.call("step", { n }, { timeout: Infinity }));
  await fails(client.call("step", { n: 65 }, { timeout: 20 }), "not_sent", /earlier calls/);
  await friend.call("release", { player: client.player });
  await Promise.all(behind);
  assert.deepEqual(await client.call("ledger"), upTo(64));
});

test("the queue is bounded", async () => {
  const client = await newGuest(WS, { maxCalls: 3 });
  const calls = upTo(3).map((n) => client.call("step", { n }));
  await fails(client.call("step", { n: 4 }), "not_sent", /maxCalls/);
  await Promise.all(calls);
  assert.deepEqual(await client.call("ledger"), upTo(3));
});

test("what the server could not read is refused here, and the connection stays", async () => {
  const client = await newGuest();
  const loop = {};
  loop.self = loop;
  await fails(client.call("echo", loop), "not_sent", /cannot be JSON/);
  await fails(client.call("echo", { amount: NaN }), "not_sent", /"amount" is NaN/);
  await fails(client.call("echo", { text: "金".repeat(90_000) }), "not_sent", /maxMessageBytes/);
  assert.equal((await client.call("echo", { text: "x".repeat(262_000) })).text.length, 262_000);
  assert.deepEqual(await client.call("echo", { text: "😀\\ud83d😀".slice(0, -1) }), { text: "😀\\ud83d\ufffd" });
  assert.deepEqual(client.events, []);
});

test("what the server finds malformed is answered, and does not wait for the time-out", async () => {
  const client = await newGuest();
  await fails(client.call("x".repeat(200)), "bad_request");
  await fails(client.call("echo", "text"), "bad_request");
  await fails(client.call("echo", JSON.parse(`${'{"a":'.repeat(40)}1${"}".repeat(40)}`)), "bad_request");
  assert.deepEqual(await client.call("echo", { far: 1e300, wide: 2 ** 64 }), { far: 1e300, wide: 2 ** 64 });
});

test("send runs a command without a reply, and drops it when it cannot go at once", async () => {
  const proxy = await newProxy();
  const client = newClient(proxy.url);
  assert.equal(client.send("step", { n: 0 }), false);
  await client.guest();
  assert.equal(client.send("step", { n: 1 }), true);
  assert.deepEqual(await client.call("ledger"), [1]);

  proxy.link.client.pause();
  const filler = "x".repeat(100_000);
  assert.ok(upTo(1000).some(() => !client.send("echo", { filler })));
});

test("a handler can be removed, and one that throws is reported and stops no other", async () => {
  const client = await newGuest();
  const remove = client.on("note", () => assert.fail("mine"));
  const later = [];
  client.on("note", (note) => later.push(note));

  process.setUncaughtExceptionCaptureCallback((error) => later.push(error.message));
  await client.call("push", { to: client.player, count: 1 });
  remove();
  await client.call("push", { to: client.player, count: 2 });
  process.setUncaughtExceptionCaptureCallback(null);
  assert.deepEqual(later, ["mine", 1, 1, 2]);
});

test("what has arrived is acknowledged, even by a client that makes no call", async () => {
  const proxy = await newProxy();
  const [client, friend] = [await newGuest(proxy.url), await newGuest()];
  await client.call("echo");
  await friend.call("push", { to: client.player, count: 5 });
  await until(() => proxy.link.requests().at(-1).ack?.seq === 5);
  assert.equal(proxy.link.requests().at(-1).ack.id, 2);
});

test("close fails what is unanswered, by whether it was sent", async () => {
  const client = await newGuest();
  const calls = upTo(65).map((n) => client.call("step", { n }));
  client.close();
  await Promise.all(calls.map((call, index) => fails(call, index < 64 ? "outcome_unknown" : "not_sent")));
  await fails(client.call("echo"), "not_sent", /not logged in/);
  assert.deepEqual([client.events, client.player], [["offline"], undefined]);
});

test("a wrong address or option is named", () => {
  for (const url of ["http://127.0.0.1:1", "127.0.0.1:1", "tcp://127.0.0.1", undefined]) {
    assert.throws(() => new Client(url), /is not an address such as/);
  }
  assert.throws(() => new Client(WS, { timout: 1 }), /no option "timout"/);
  assert.throws(() => new Client(WS, { timeout: NaN }), /"timeout" must be a number above 0/);
});
