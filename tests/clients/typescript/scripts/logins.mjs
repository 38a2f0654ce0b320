import assert from "node:assert/strict";
import { test } from "node:test";
import {
  fails,
  loseFirstAnswer,
  newClient,
  newGuest,
  newProxy,
  newStore,
  swallowAnswer,
  timeOutAfterOneTry,
  until,
  WS,
} from "./kit.mjs";

const PASSWORD = "correct horse";

test("resume logs in with the stored token, and gives false without a good one", async () => {
  const tokens = newStore();
  const client = newClient(WS, { tokens });
  assert.equal(await client.resume(), false);
  await client.guest();
  assert.deepEqual(client.events, ["connecting", "online", "login"]);
  await fails(client.guest(), "not_sent", /online already/);
  const { player } = client;
  await client.logout();

  const later = newClient(WS, { tokens });
  assert.deepEqual([await later.resume(), later.player], [true, player]);
  assert.equal(await newClient(WS, { tokens: newStore("stale") }).resume(), false);
});

test("a guest takes a name, changes the password, and logs out for good", async () => {
  const client = await newGuest();
  const { player } = client;
  await client.link("ann", "first");
  await client.changePassword("first", PASSWORD);
  const last = client.call("step", { n: 1, nap: true });
  await Promise.all([client.logout(), client.logout(), fails(client.call("echo"), "not_sent")]);
  assert.deepEqual([await last, client.events], [1, ["offline"]]);
  assert.equal(await client.resume(), false);

  await fails(client.login("ann", "first"), "bad_credentials");
  await fails(client.register("ann", PASSWORD), "name_taken");
  await client.login("ann", PASSWORD);
  assert.equal(client.player, player);
});

test("an outside identity is linked and logs in", async () => {
  const client = await newGuest();
  const { player } = client;
  await client.linkWith("club", { member: 7 });
  await client.logout();
  await fails(client.loginWith("club", {}), "bad_credentials");
  await client.loginWith("club", { member: 7 });
  assert.equal(client.player, player);
});

test("a link that outlasts the heartbeat causes a reconnect, and runs once", async () => {
  const client = await newGuest(WS, { heartbeat: 200 });
  const { player } = client;
  const linking = client.linkWith("slow", { player });
  await until(() => client.events.includes("reconnecting"));
  await (await newGuest()).call("release", { player });
  await linking;
  assert.ok(!client.events.includes("login"));
});

test("a registration whose answer is lost still logs in, but not to another's name", async () => {
  const proxy = await newProxy();
  const client = newClient(proxy.url);
  loseFirstAnswer(proxy);
  await client.register("bob", PASSWORD);
  assert.deepEqual(client.events, ["connecting", "online", "login"]);
  loseFirstAnswer(proxy);
  await fails(newClient(proxy.url).register("bob", "another"), "name_taken");
});

test("a proof is not shown twice", async () => {
  const proxy = await newProxy();
  loseFirstAnswer(proxy);
  await fails(newClient(proxy.url).loginWith("club", { member: 8 }), "outcome_unknown", /get a new one/);
  assert.equal(proxy.links.length, 1);
});

test("a logout whose answer is lost ends offline, for a guest and for a named player", async () => {
  for (const enter of [(client) => client.guest(), (client) => client.register("cat", PASSWORD)]) {
    const proxy = await newProxy();
    const client = newClient(proxy.url);
    await enter(client);
    swallowAnswer(proxy.link).then(() => proxy.link.close());
    await client.logout();
    assert.deepEqual([client.events.at(-1), client.events.lastIndexOf("login")], ["offline", 2]);
  }
});

test("a logout that close has cut short leaves the next login alone", async () => {
  const client = await newGuest();
  const leaving = fails(client.logout(), "outcome_unknown");
  client.close();
  await Promise.all([client.guest(), leaving]);
  assert.deepEqual(await client.call("echo"), {});
});

test("a login waits for the server, and gives up with the cause", async (context) => {
  const proxy = await newProxy();
  proxy.sever();
  const entering = newClient(proxy.url).guest();
  await until(() => proxy.links.length > 5);
  proxy.mend();
  await entering;
  proxy.stop();
  await fails(timeOutAfterOneTry(context, proxy.url), "not_sent", /ECONNREFUSED/);
});

test("a kicked client stays away until it is asked back", async () => {
  const tokens = newStore();
  const proxy = await newProxy(WS);
  const [first, second] = [await newGuest(proxy.url, { tokens }), newClient(WS, { tokens })];
  const held = fails(first.call("hold"), "outcome_unknown", /logged in elsewhere/);
  await second.resume();
  await held;
  await (await newGuest()).call("release", { player: second.player });
  await second.call("step", { n: 1, nap: true });
  assert.deepEqual([first.events, proxy.links.length], [["offline: kicked"], 1]);
  await first.resume();
  await until(() => second.events.includes("offline: kicked"));
});

for (const [cmd, code, later] of [
  ["ban", "banned", "banned"],
  ["revoke", "revoked", "bad_token"],
]) {
  test(`a ${cmd} ends the login, also of a client that is away`, async () => {
    const proxy = await newProxy();
    const [present, away, warden] = [await newGuest(), await newGuest(proxy.url), await newGuest()];
    proxy.sever();
    for (const { player } of [present, away]) await warden.call(cmd, { player });
    proxy.mend();
    await until(() => present.status === "offline" && away.status === "offline");
    assert.deepEqual([present.events, away.events], [[`offline: ${code}`], ["reconnecting", `offline: ${later}`]]);
  });
}
