// For a server with low limits.

import assert from "node:assert/strict";
import { test } from "node:test";
import { newGuest, newProxy, until, upTo, WS } from "./kit.mjs";

test("a burst gets rate_limited for just the calls that did not run, and is too slow to be a flood", async () => {
  const client = await newGuest(WS);
  const outcomes = await Promise.allSettled(upTo(300).map((n) => client.call("step", { n })));
  const codes = new Set(outcomes.map(({ reason }) => reason?.code));
  assert.deepEqual(codes, new Set([undefined, "rate_limited"]));
  const ran = upTo(300).filter((n) => outcomes[n - 1].status === "fulfilled");
  // The last call may have used up the allowance without being refused. The client holds back only after a refusal.
  const ledger = await client.call("ledger").catch((error) => {
    assert.equal(error.code, "rate_limited");
    return client.call("ledger");
  });
  assert.deepEqual([ledger, client.events], [ran, []]);
});

test("the server's heartbeat on TCP is answered", async () => {
  const proxy = await newProxy();
  const client = await newGuest(proxy.url, { heartbeat: Infinity });
  await until(() => proxy.link.requests().at(-1).cmd === "sys.ping");
  assert.match(Buffer.concat(proxy.link.seen.down).toString(), /sys\.heartbeat/);
  assert.deepEqual([await client.call("echo"), client.events], [{}, []]);
});
