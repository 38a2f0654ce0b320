import assert from "node:assert/strict";
import test from "node:test";
import { run, SPEED } from "./runner.mjs";
import { DRAW, playTrack, Stage } from "./simulation.mjs";

const [RIGHT, STILL] = [
  { x: 1, y: 0 },
  { x: 0, y: 0 },
];
const near = (actual, expected) => assert.ok(Math.abs(actual - expected) < 1e-6, `${actual}, not ${expected}`);
const numbers = (stage) => stage.sent.map(({ input }) => input);

/** At 10 ticks a second, so each step to the right is 30. `draw(end, args, frames)` returns the drawn states. */
function newRunner({ step = run, options, input } = {}) {
  const stage = new Stage({ 1: { x: 0, y: 0, jumps: 0, bag: { stones: [] } }, 2: { x: 0, y: 0 } }, { input });
  const prediction = stage.room.predict(stage.entity, "run", step, options);
  prediction.update(STILL);
  const draw = (end, args, frames = []) => stage.play(frames, end, () => prediction.update(args), 25);
  return { stage, prediction, draw };
}

test("one numbered input goes for each tick, and the entity moves in every drawn frame", () => {
  const { stage, draw } = newRunner();
  const drawn = draw(350, RIGHT);
  for (const [index, { x }] of drawn.entries()) near(x, 7.5 * (index + 1));
  assert.deepEqual(
    stage.sent,
    [1, 2, 3].map((input) => ({ cmd: "room.run", args: RIGHT, input })),
  );
  assert.deepEqual([stage.entity.x, stage.room.smooth(stage.entity, "x")], [0, drawn.at(-1).x]);
});

test("a frame that agrees changes nothing, and the step never touches the mirror or the kept arguments", () => {
  const step = (runner, args, dt) => {
    run(runner, args, dt);
    runner.bag.stones.push(args.x);
    args.x = 100;
  };
  const { stage, draw } = newRunner({ step });
  const drawn = draw(500, RIGHT, [{ tick: 3, input: 1, change: { 1: { x: 30 } } }]);
  for (const [index, { x }] of drawn.entries()) near(x, 7.5 * (index + 1));
  assert.deepEqual(stage.entity.bag, { stones: [] });
});

test("a correction is blended in until it is exact, unless it is a jump or the field is not smoothed", () => {
  const { draw } = newRunner({ options: { smooth: { x: {}, y: { snap: 50 } } } });
  const drawn = draw(700, STILL, [{ tick: 2, input: 1, change: { 1: { x: 100, y: 100, jumps: 4 } } }]).slice(6);
  assert.deepEqual([drawn[0].x, drawn[1].y, drawn[1].jumps, drawn.at(-1).x], [0, 100, 4, 100]);
  assert.ok(drawn.slice(1).every(({ x }, index) => x >= drawn[index].x && x - drawn[index].x < 20));
});

test("the options of smooth hold for a predicted entity", () => {
  const { stage, prediction } = newRunner({ options: { smooth: { x: {} } } });
  const { room, entity } = stage;
  const draw = () => {
    prediction.update(STILL);
    return { x: room.smooth(entity, "x", { snap: 50 }), y: room.smooth(entity, "y", { wrap: 360 }) };
  };
  const drawn = stage.play([{ tick: 2, change: { 1: { x: 100, y: 350 } } }], 700, draw, 25).slice(7);
  assert.ok(drawn.every(({ x }) => x === 100));
  assert.ok(drawn[0].y > 355 && drawn.at(-1).y === 350);
});

test("a correction of an angle takes the short way", () => {
  const { draw } = newRunner({ options: { smooth: { x: { wrap: 360 } } } });
  const drawn = draw(700, STILL, [{ tick: 2, change: { 1: { x: 350 } } }]).slice(7);
  assert.ok(drawn[0].x > 355 && drawn.every(({ x }) => x >= 350 && x < 360));
});

test("a key that is let go between two ticks does not make the entity jump back", () => {
  const { draw } = newRunner();
  const drawn = [...draw(175, RIGHT), ...draw(600, STILL)].map(({ x }) => x);
  assert.ok(drawn.slice(1).every((x, index) => drawn[index] - x < 5));
  near(drawn.at(-1), 30);
});

test("a tap between two ticks is drawn at once, and goes with exactly one input", () => {
  const { stage, draw } = newRunner();
  const drawn = [...draw(25, { ...STILL, jump: true }), ...draw(300, { ...STILL, jump: false })];
  assert.deepEqual(new Set(drawn.map(({ jumps }) => jumps)), new Set([1]));
  assert.deepEqual(
    stage.sent.map(({ args }) => args.jump),
    [true, false, false],
  );
});

test("a tap in a slow frame goes with one of its inputs, and a key that is held with all", () => {
  const { stage, prediction } = newRunner();
  const jumps = [true, false, true, true].map((jump) => {
    stage.time += 210;
    return prediction.update({ ...STILL, jump }).jumps;
  });
  assert.deepEqual(stage.sent.map(({ args }) => (args.jump ? 1 : 0)).join(""), "10001011");
  assert.equal(jumps[0], 1);
});

test("a long pause is not made up for", () => {
  const { stage, prediction } = newRunner();
  stage.time = 60_000;
  prediction.update(RIGHT);
  assert.deepEqual(numbers(stage), [1, 2]);
});

test("with no word from the server it stops after two seconds, and goes on when an input is confirmed", () => {
  const { stage, draw } = newRunner();
  draw(10_000, RIGHT);
  assert.equal(stage.sent.length, 20 + 8);
  const drawn = draw(11_000, RIGHT, [{ tick: 100, input: 28, change: { 1: { x: 0 } } }]);
  assert.equal(stage.sent.length, 28 + 10);
  near(drawn.at(-1).x, 30 * 10 + 7.5);
});

test("it waits while there is no connection, forgets what was lost with it, and counts on", () => {
  const { stage, draw } = newRunner();
  draw(300, RIGHT);
  stage.online = false;
  assert.deepEqual(
    draw(1000, RIGHT)
      .slice(4)
      .filter(({ x }) => x !== 120),
    [],
  );
  stage.online = true;
  const snapshot = { tick: 10, room: stage.info, input: 1, whole: { 1: { x: 30, y: 0 } } };
  near(draw(1500, STILL, [snapshot]).at(-1).x, 30);
  assert.deepEqual(numbers(stage).slice(0, 5), [1, 2, 3, 4, 5]);
});

test("on a new connection no input goes before the snapshot", () => {
  const { stage, draw } = newRunner();
  stage.rooms.handleConnectionLost();
  draw(300, RIGHT);
  assert.deepEqual(numbers(stage), []);
  draw(325, RIGHT, [{ tick: 3, room: stage.info, whole: { 1: { x: 0, y: 0 } } }]);
  assert.deepEqual(numbers(stage), [1]);
});

test("a step may return what it assigned, but not a new state", () => {
  for (const step of [
    (runner) => ++runner.x,
    (runner) => Object.assign(runner, { x: 1 }),
    (runner) => Object.assign(runner, { x: 1, bag: {} }).bag,
  ]) {
    assert.equal(newRunner({ step }).draw(25, RIGHT)[0].x, 1);
  }
  for (const step of [(runner) => ({ ...runner, x: 1 }), () => ({ x: 1 })]) {
    assert.throws(() => newRunner({ step }).draw(25, RIGHT), /returned an object: change its first argument/);
  }
});

test("numbers count on from the server's, and from those of an earlier prediction", () => {
  const { stage, prediction, draw } = newRunner({ input: 700 });
  draw(100, RIGHT);
  prediction.stop();
  const next = stage.room.predict(stage.entity, "run", run);
  stage.play([], 250, () => next.update(RIGHT));
  assert.deepEqual(numbers(stage), [701, 702]);
});

for (const [why, end] of Object.entries({
  "the entity leaves": (stage) => stage.arrive({ tick: 1, gone: [1] }),
  "the room ends": (stage) => stage.rooms.end("closed"),
})) {
  test(`it stops when ${why}`, () => {
    const { stage, prediction, draw } = newRunner();
    draw(100, RIGHT);
    end(stage);
    assert.equal(draw(500, RIGHT).at(-1), stage.entity);
    assert.deepEqual([prediction.active, numbers(stage), stage.room.smooth(stage.entity, "x")], [false, [1], 0]);
    assert.equal(stage.room.predict(stage.entity, "run", run).active, false);
  });
}

test("misuse is explained", () => {
  const { stage, prediction } = newRunner();
  const { room, entity } = stage;
  assert.throws(() => prediction.update(), /arguments of "run" as an object/);
  assert.throws(() => prediction.once(true), /once needs the arguments/);
  assert.throws(() => room.smooth(entity, "x", { snapp: 5 }), /no option "snapp"/);
  assert.throws(() => room.predict(room.entities.get(2), "run", run), /entity 1 is being predicted already/);
  prediction.stop();
  for (const other of [undefined, { ...entity }, room.state]) {
    assert.throws(() => room.predict(other, "run", run), /one of this room's entities/);
  }
  assert.throws(() => room.predict(entity, run), /the name of an input/);
  assert.throws(() => room.predict(entity, "run"), /a step function/);
  assert.throws(() => room.predict(entity, "run", run, { snap: 5 }), /no option "snap"/);
  assert.throws(() => room.predict(entity, "run", run, { smooth: ["x"] }), /"smooth" must be an object/);
  assert.throws(() => room.predict(entity, "run", run, { smooth: { x: { warp: 1 } } }), /no option "warp"/);
});

test("at 150 ms with 2% of segments 250 ms late, the player's entity answers in the next drawn frame", () => {
  const stride = (SPEED * DRAW) / 1000;
  for (const seed of [1, 2, 3]) {
    let [prediction, last, count] = [undefined, undefined, 0];
    playTrack(seed, 60, {}, ({ room, entity }) => {
      prediction ??= room.predict(entity, "run", run);
      const way = Math.floor(count++ / 37) % 2 ? -1 : 1;
      const { x } = prediction.update({ x: way, y: 0 });
      if (last !== undefined) assert.ok((x - last) * way > stride / 2 && (x - last) * way < stride * 2, `${count}`);
      last = x;
    });
    assert.ok(count > 3000);
  }
});
