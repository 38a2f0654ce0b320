// Takes each step of flight.json with the page's code, which the test has copied to flight.mjs.

import assert from "node:assert/strict";
import fs from "node:fs";
import { predictFlight } from "./flight.mjs";

const { rules, bumper, steps } = JSON.parse(fs.readFileSync("flight.json", "utf8"));
const step = predictFlight({
  state: { ...rules, phase: "playing" },
  entities: new Map([[1, bumper]]),
  predict: (_entity, _input, step) => step,
});

assert.ok(steps.length > 0);
for (const { before, controls, after } of steps) {
  const ship = JSON.parse(before);
  step(ship, controls, 1 / 30);
  for (const [name, value] of Object.entries(JSON.parse(after))) {
    if (typeof value === "number") assert.ok(Math.abs(ship[name] - value) < 1e-6, `${name} after ${before}`);
    else assert.deepEqual(ship[name], value);
  }
}
