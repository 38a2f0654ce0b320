import assert from "node:assert/strict";
import test from "node:test";
import { SPEED, Watch } from "./runner.mjs";
import { DRAW, playTrack, Stage } from "./simulation.mjs";

/** The frames in which entity 1 has `fieldsAt(tick)`. */
const changes = (first, last, fieldsAt) =>
  Array.from({ length: last - first + 1 }, (_, index) => first + index).map((tick) => ({
    tick,
    change: { 1: fieldsAt(tick) },
  }));
const moving = (first, last) => changes(first, last, (tick) => ({ x: 10 * tick }));
const stepsOf = (values) => values.slice(1).map((value, index) => value - values[index]);
const smooth = (stage, field, options) => () => stage.room.smooth(stage.entity, field, options);
const near = (actual, expected, margin = 1e-6) => assert.ok(Math.abs(actual - expected) <= margin, `${actual}`);

/** The frames from the tick `first` on wait until the time `at`. */
const stalled = (frames, first, at) =>
  frames.map((frame) => (frame.tick >= first && frame.tick * 100 < at ? { ...frame, at } : frame));

/** Partial frames up to the tick 90. Entity 1 is in every `wait`th of them, up to the tick `last`. */
const rationed = (wait, last, xAt = (tick) => 10 * tick) =>
  changes(1, 90, (tick) => ({ x: xAt(tick) })).map(({ tick, change }) =>
    tick % wait === 0 && tick <= last
      ? { tick, change, partial: true, skipped: { 1: Math.min(wait - 1, 15) } }
      : { tick, partial: true },
  );

test("on a good link a field moves evenly, two ticks behind", () => {
  const stage = new Stage({ 1: { x: 0 } });
  const drawn = stage.play(moving(1, 200), 20_000, smooth(stage, "x"));
  for (const step of stepsOf(drawn.slice(20))) near(step, 1);
  near(drawn.at(-1), 1980);
  assert.equal(stage.room.delay, 200);
  near(stage.rooms.seen, 198);
});

test("after a rest a move takes the one tick that it took, or none with snap, and an angle turns the short way", () => {
  const stage = new Stage({ 1: { x: 0, y: 0, angle: 350 } });
  const all = () => [
    smooth(stage, "x")(),
    smooth(stage, "y", { snap: 100 })(),
    smooth(stage, "angle", { wrap: 360 })(),
  ];
  const drawn = stage.play([{ tick: 9, change: { 1: { x: 1000, y: 1000, angle: 10 } } }], 1150, all, 50);
  assert.deepEqual(drawn.slice(-4).map(String), ["0,0,350", "500,0,360", "1000,1000,10", "1000,1000,10"]);
  stage.arrive({ tick: 12, change: { 1: { x: "gone" } } });
  assert.throws(smooth(stage, "x"), /cannot smooth "x"/);
});

test("a field goes on through late frames, unless it is told not to", () => {
  const stage = new Stage({ 1: { x: 0, y: 0 } });
  const frames = stalled(
    changes(1, 30, (tick) => ({ x: 10 * tick, y: 10 * tick })),
    10,
    1340,
  );
  const drawn = stage.play(frames, 3000, () => [smooth(stage, "x")(), smooth(stage, "y", { extrapolate: false })()]);
  for (const step of stepsOf(drawn.slice(20).map(([x]) => x))) near(step, 1, 0.21);
  assert.deepEqual([drawn[115][1], drawn[132][1]], [90, 90]);
});

test("a field goes no further than 250 ms, and does not jump when the frames come at last", () => {
  const stage = new Stage({ 1: { x: 0 } });
  const drawn = stage.play(stalled(moving(1, 40), 10, 1600), 4000, smooth(stage, "x"));
  near(drawn[158], 90 + 25);
  assert.ok(stepsOf(drawn).every((step) => step >= 0 && step < 4));
});

test("an entity that has stopped during a stall glides back to its exact value", () => {
  const stage = new Stage({ 1: { x: 0 } });
  const drawn = stage.play([...moving(1, 9), { tick: 10, at: 1300 }], 1600, smooth(stage, "x"));
  assert.ok(Math.max(...drawn) > 105 && stepsOf(drawn).every((step) => Math.abs(step) < 2));
  assert.equal(drawn.at(-1), 90);
});

for (const [format, last] of [
  ["binary", [{ tick: 10 }]],
  ["JSON", []],
]) {
  test(`on a good link an entity stops dead with ${format} frames`, () => {
    const stage = new Stage({ 1: { x: 0 } }, { binary: format === "binary" });
    const drawn = stage.play([...moving(1, 9), ...last], 3000, smooth(stage, "x"));
    assert.deepEqual([Math.max(...drawn), drawn[115], drawn.at(-1)], [90, 90, 90]);
  });
}

test("with JSON frames on a bad link, an entity that has stopped returns to its exact value", () => {
  const stage = new Stage({ 1: { x: 0 } }, { binary: false });
  const drawn = stage.play(stalled(moving(1, 30), 10, 1300), 6000, smooth(stage, "x"));
  assert.ok(Math.max(...drawn) > 300 && stepsOf(drawn).every((step) => Math.abs(step) < 4));
  assert.equal(drawn.at(-1), 300);
});

test("a score is never drawn beyond the values that it has had", () => {
  const stage = new Stage({ 1: { x: 0, score: 0 } });
  const scoreAt = (tick) => (tick < 8 ? 0 : tick < 9 ? 5 : tick < 10 ? 10 : tick < 13 ? 0 : tick < 14 ? 10 : 0);
  const frames = stalled(
    changes(1, 30, (tick) => ({ x: tick, score: scoreAt(tick) })),
    10,
    1500,
  );
  const drawn = stage.play(frames, 3000, smooth(stage, "score"));
  assert.deepEqual([Math.min(...drawn), Math.max(...drawn), drawn.at(-1)], [0, 10, 0]);
});

test("an entity that waits for the budget has not stood still, and rests at its value once it does", () => {
  const stage = new Stage({ 1: { x: 0 } });
  const drawn = stage.play(rationed(4, 60), 9000, smooth(stage, "x"));
  for (const step of stepsOf(drawn.slice(200, 600))) near(step, 1);
  assert.equal(drawn.at(-1), 600);
});

test("while frames are partial, an entity goes on only for about as long as it has been waiting", () => {
  const furthest = (wait) => {
    const stage = new Stage({ 1: { x: 0 } });
    const drawn = stage.play(rationed(wait, 60), 9000, smooth(stage, "x"));
    return [Math.max(...drawn), drawn.findLastIndex((x) => x !== 600) * 10];
  };
  assert.equal(furthest(1)[0], 600);
  const [x, restsAt] = furthest(2);
  assert.ok(x <= 610 && restsAt < 6600, `${x} until ${restsAt}`);
});

test("snap is compared with the change in one tick, however long the entity has waited", () => {
  for (const wait of [4, 10, 30]) {
    const [plain, snapped] = [{}, { snap: 15 }].map((options) => {
      const stage = new Stage({ 1: { x: 0 } });
      return stage.play(rationed(wait, 90), 9000, smooth(stage, "x", options));
    });
    assert.deepEqual(snapped, plain);
  }
});

test("a single change after a rest is a jump, even while frames are partial", () => {
  const stage = new Stage({ 1: { x: 0 } });
  const frames = rationed(1, 0).map((frame) => (frame.tick === 20 ? { ...frame, change: { 1: { x: 100 } } } : frame));
  assert.deepEqual(new Set(stage.play(frames, 3000, smooth(stage, "x", { snap: 15 }))), new Set([0, 100]));
});

test("a teleport before late frames is not taken for a speed", () => {
  const lastGuess = (by) => {
    const stage = new Stage({ 1: { x: 0 } });
    const frames = changes(1, 9, (tick) => ({ x: 10 * tick + (tick === 9 ? by : 0) }));
    return stage.play(frames, 1500, smooth(stage, "x")).at(-1);
  };
  assert.deepEqual([lastGuess(5000), lastGuess(-5000)], [5090 + 25, -4910]);
});

test("a misspelt option is refused", () => {
  const stage = new Stage({ 1: { x: 0 } });
  assert.throws(smooth(stage, "x", { snapp: 5 }), /no option "snapp"; there are: snap, wrap, extrapolate/);
  assert.throws(smooth(stage, "x", 5), /must be an object/);
});

test("the delay follows the link up and down, and the drawn clock changes its speed gently", () => {
  const stage = new Stage({ 1: { x: 0 } });
  const frames = moving(1, 400).map((frame) =>
    frame.tick < 200 ? { ...frame, at: Math.ceil(frame.tick / 4) * 400 } : frame,
  );
  const drawn = stage.play(frames, 20_000, smooth(stage, "x"));
  assert.ok(stage.room.delay > 350 && stage.room.delay < 450, `${stage.room.delay}`);
  drawn.push(...stage.play(frames, 40_000, smooth(stage, "x")));
  assert.equal(stage.room.delay, 200);
  for (const step of stepsOf(drawn.slice(200))) near(step, 1, 0.21);
});

test("a delay that is set by hand stays, until it is set to undefined", () => {
  const stage = new Stage({ 1: { x: 0 } });
  stage.room.delay = 350;
  const drawn = stage.play(stalled(moving(1, 150), 10, 2000), 15_000, smooth(stage, "x"));
  assert.equal(stage.room.delay, 350);
  near(drawn.at(-1), 1465, 0.1);
  assert.throws(() => Object.assign(stage.room, { delay: "long" }), /must be a number/);
  stage.room.delay = undefined;
  assert.equal(stage.room.delay, 200);
});

test("the drawn clock does not run backwards when a new connection is slower", () => {
  const stage = new Stage({ 1: { x: 0 } });
  const slower = moving(11, 80).map((frame) => ({ ...frame, at: frame.tick * 100 + 300 }));
  Object.assign(slower[0], { room: stage.info, whole: slower[0].change, change: {} });
  const seen = stage.play([...moving(1, 10), ...slower], 8000, () => smooth(stage, "x")() && stage.rooms.seen);
  assert.ok(stepsOf(seen).every((step) => step >= 0));
  near(seen.at(-1), 75, 0.1);
});

test("at 150 ms with 2% of segments 250 ms late, others stand still in under 3% of frames", () => {
  for (const seed of [1, 2, 3]) {
    const watch = new Watch();
    playTrack(seed, 60, {}, ({ room, time }) => {
      const drone = room.entities.get(2);
      watch.note(time, room.smooth(drone, "x"), room.smooth(drone, "y"));
    });
    assert.ok(watch.frames > 3000 && watch.stillShare < 0.03, `${watch.stillShare}`);
    assert.ok(watch.worstJump < (2 * SPEED * DRAW) / 1000, `${watch.worstJump}`);
  }
});
