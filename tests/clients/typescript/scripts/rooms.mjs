import assert from "node:assert/strict";
import test from "node:test";
import { fails, newGuest, newProxy, until } from "./kit.mjs";

const lua = (client, code) => client.call("lua", { code });

/** Its `ends` list why each room ended, and `allEnds` those that it never saw too. */
async function newPlayer(setup, url) {
  const client = Object.assign(await newGuest(url), { rooms: [], ends: [], allEnds: [] });
  client.onRoom((room) => {
    client.rooms.push(room);
    room.onEnd((...why) => client.ends.push(why));
  });
  client.onRoomEnd((...why) => client.allEnds.push(why));
  await lua(client, `rooms.join(player.id, rooms.create("hall", { data = [[${setup}]] }).id)`);
  await until(() => client.room);
  return client;
}

test("a room is the same object through a resume, and so are its entities", async () => {
  const proxy = await newProxy();
  const client = await newPlayer("room:spawn { n = 1, old = true } room:spawn {}", proxy.url);
  const { room } = client;
  const entity = room.entities.get(1);
  const events = [];
  room.onEnter(({ id }) => events.push(id));
  room.onLeave(({ id }) => events.push(-id));
  proxy.sever();
  const change = "room.entities[1].n, room.entities[1].old = 2 room:remove(room.entities[2]) room:spawn {}";
  await lua(await newGuest(), `rooms.call("${room.id}", "lua", { code = "${change}" })`);
  proxy.mend();
  await until(() => events.length === 4);
  assert.deepEqual([events, entity, client.rooms, client.ends], [[1, 2, -2, 3], { id: 1, n: 2 }, [room], []]);
  assert.equal(room.entities.get(1), entity);
});

test("a room ends once, with its reason, and takes no more input", async () => {
  const client = await newPlayer("");
  const first = client.room;
  assert.ok(first.send("lua", { code: "room.state.sent = true" }));
  assert.equal(await first.call("lua", { code: "return room.state.sent" }), true);
  await lua(client, 'rooms.join(player.id, rooms.create("hall").id)');
  await until(() => client.rooms.length === 2);
  assert.equal(first.send("lua"), false);
  await fails(first.call("lua"), "not_in_room");
  await client.room.call("lua", { code: 'room:kick(player.id, "bye")' });
  await lua(client, `rooms.join(player.id, "${first.id}")`);
  await until(() => client.rooms.length === 3);
  client.close();
  await until(() => client.ends.length === 3);
  assert.deepEqual(client.ends, [
    ["moved", undefined],
    ["kicked", "bye"],
    ["offline", undefined],
  ]);
  assert.deepEqual(client.allEnds, client.ends);
  assert.equal(client.room, undefined);
});

test("the end of a room is told even if its first snapshot never came", async () => {
  const client = await newPlayer("");
  const setup = "function rules.on_tick() assert(room.count == 0) end";
  await lua(client, `rooms.join(player.id, rooms.create("hall", { data = [[${setup}]] }).id)`);
  await until(() => client.allEnds.length === 2);
  assert.deepEqual(client.allEnds.map(([reason]) => reason).sort(), ["crashed", "moved"]);
  assert.deepEqual([client.rooms.length, client.room], [1, undefined]);
});

test("a move ends the old room once, whether its departure or the new snapshot comes first", async () => {
  const { Rooms } = await import("./node_modules/skyloom-client/dist/rooms.js");
  const [rooms, ends] = [new Rooms({ now: () => 0 }), []];
  rooms.ended.add((reason) => ends.push(reason));
  const snapshot = (id) => rooms.handleFrame({ tick: 1, room: { id, tick_rate: 10 } });
  snapshot("a");
  snapshot("b");
  rooms.handleDeparture({ room: "a", reason: "closed" });
  rooms.handleDeparture({ room: "b", reason: "moved" });
  snapshot("c");
  await Promise.resolve();
  assert.deepEqual([ends, rooms.current.id], [["moved", "moved"], "c"]);
});

test("frames keep coming to a client that sends nothing", async () => {
  const { room } = await newPlayer("function rules.on_tick() room.state.n = (room.state.n or 0) + 1 end");
  await until(() => room.state.n > 120);
});
