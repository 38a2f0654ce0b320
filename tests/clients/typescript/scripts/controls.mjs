// Which input carries which arguments, on a simulated clock with a tick of 100 ms.

import assert from "node:assert/strict";
import test from "node:test";
import { Stage } from "./simulation.mjs";

/** `draw(...updates)` takes 25 ms for each, and `idle(end)` draws until then. `inputs()` lists the sent arguments. */
function newGunner() {
  const stage = new Stage({ 1: { shots: 0 }, 2: { x: 0 } });
  const prediction = stage.room.predict(stage.entity, "act", (gunner, { aim }) => {
    if (aim !== undefined) gunner.shots++;
  });
  const update = (args) => {
    stage.room.smooth(stage.room.entities.get(2), "x");
    return prediction.update(args);
  };
  update({});
  const draw = (...updates) => stage.play([], stage.time + 25 * updates.length, () => update(updates.shift()), 25);
  const idle = (end, args = {}) => stage.play([], end, () => update(args), 25);
  return { stage, prediction, draw, idle, inputs: () => stage.sent.map(({ args }) => args) };
}

test("once is drawn at once, and goes with one input, over the held arguments and with the tick of its call", () => {
  const { stage, prediction, idle, inputs } = newGunner();
  idle(325, { speed: 1 });
  const [seen, shot] = [stage.rooms.seen, { aim: 7 }];
  assert.ok(prediction.once(shot));
  shot.aim = 8;
  assert.deepEqual(new Set(idle(500, { speed: 2 }).map(({ shots }) => shots)), new Set([1]));
  assert.deepEqual(inputs().slice(3), [{ speed: 2, aim: 7 }, { speed: 2 }]);
  assert.deepEqual(stage.seen.slice(3), [seen, stage.rooms.seen]);
  assert.ok(seen > 0 && seen < stage.rooms.seen);
});

test("several calls of once go with successive inputs, up to a limit", () => {
  const { prediction, idle, inputs } = newGunner();
  const taken = [1, 2, 3, 4, 5].map((aim) => prediction.once({ aim }));
  idle(500);
  assert.deepEqual(taken, [true, true, true, true, false]);
  assert.deepEqual(inputs(), [{ aim: 1 }, { aim: 2 }, { aim: 3 }, { aim: 4 }, {}]);
  prediction.stop();
  assert.equal(prediction.once({ aim: 6 }), false);
});

test("a call of once that cannot be sent fails only one update", () => {
  const { prediction, idle, inputs } = newGunner();
  prediction.once({ aim: Number.NaN });
  assert.throws(() => idle(100), /"aim" is NaN/);
  idle(125);
  assert.deepEqual(inputs(), [{}]);
});

test("a field that is in one update goes with one input, with that update's other fields and tick", () => {
  for (const click of [{ aim: 0 }, { aim: 7, fire: true }]) {
    for (const before of [300, 325, 350, 375]) {
      const { stage, draw, idle, inputs } = newGunner();
      idle(before, { speed: 1 });
      draw({ speed: 2, ...click });
      const { seen } = stage.rooms;
      assert.deepEqual(new Set(idle(500, { speed: 1 }).map(({ shots }) => shots)), new Set([1]));
      assert.deepEqual(inputs().slice(3), [{ speed: 2, ...click }, { speed: 1 }]);
      assert.equal(stage.seen[3], seen);
    }
  }
});

test("a click after a hitch goes with one of the inputs that make up for it", () => {
  const { stage, draw, idle, inputs } = newGunner();
  stage.time = 300;
  assert.equal(draw({ aim: 7 })[0].shots, 1);
  idle(400);
  assert.deepEqual(inputs(), [{ aim: 7 }, {}, {}]);
});

test("two clicks in one tick go with successive inputs", () => {
  const { draw, idle, inputs } = newGunner();
  draw({ aim: 1 }, { aim: undefined }, { aim: 2 });
  idle(300);
  assert.deepEqual(inputs(), [{ aim: 1 }, { aim: 2 }, {}]);
});

test("a key that an input has carried ends when it is let go", () => {
  const { idle, inputs } = newGunner();
  const [left, right] = [
    { left: true, right: false },
    { left: false, right: true },
  ];
  idle(150, left);
  idle(300, right);
  assert.deepEqual(inputs(), [left, right, right]);
});

test("keys that were never down together are not sent together", () => {
  const { draw, idle, inputs } = newGunner();
  draw({ left: true }, { left: true }, { right: true }, { right: true }, { right: true });
  idle(300);
  assert.deepEqual(inputs(), [{ left: true }, { right: true }, {}]);
});

test("after a lost connection, only the taps of the last 250 ms go", () => {
  const { stage, prediction, draw, idle, inputs } = newGunner();
  stage.online = false;
  draw({ fire: true });
  prediction.once({ aim: 1 });
  idle(5000);
  prediction.once({ aim: 2 });
  idle(5200);
  stage.online = true;
  idle(5400);
  assert.deepEqual(inputs(), [{ aim: 2 }, {}, {}]);
});

test("a tap from before a long pause is dropped", () => {
  const { stage, draw, inputs } = newGunner();
  draw({ fire: true });
  stage.time = 5000;
  draw({});
  assert.deepEqual(inputs(), [{}, {}]);
});
