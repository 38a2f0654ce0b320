// Buttons, the keyboard, and a stick that appears under a finger or the mouse.

import { element, input } from "./panels.js";

/** @type {Record<string, [number, number]>} */
const DIRECTIONS = {
  ArrowLeft: [-1, 0],
  KeyA: [-1, 0],
  ArrowRight: [1, 0],
  KeyD: [1, 0],
  ArrowUp: [0, -1],
  KeyW: [0, -1],
  ArrowDown: [0, 1],
  KeyS: [0, 1],
};
const STICK_REACH = 44;
const DOUBLE_PRESS_MILLISECONDS = 500;

// The second half of a double click presses nothing, not even a button that the first half has brought under it.
addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !(event.target instanceof Element && event.target.closest("button"))) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

/**
 * Makes the handler of a button or a form. It takes no other press until `action` has ended, nor a key or a finger that
 * comes down twice.
 * @param {() => Promise<unknown>} action
 */
export function press(action) {
  return async (/** @type {Event} */ event) => {
    event.preventDefault();
    const control = /** @type {HTMLElement} */ (event.currentTarget);
    if (control.ariaBusy) return;
    control.ariaBusy = "true";
    try {
      await Promise.all([action(), new Promise((done) => setTimeout(done, DOUBLE_PRESS_MILLISECONDS))]);
    } finally {
      control.ariaBusy = null;
    }
  };
}

/** Returns a function that reads the controls. It reports each press of the dash once. */
export function watchControls() {
  const [sky, stick] = [element("sky"), element("stick")];
  /** @type {Set<string>} */
  const held = new Set();
  /** @type {{ id: number, left: number, top: number, x: number, y: number } | undefined} */
  let drag;
  let dash = false;

  addEventListener("keydown", (event) => {
    if (event.code === "Escape") input("text").blur();
    const isTyping = event.target instanceof HTMLInputElement || document.querySelector("dialog[open]");
    if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.code in DIRECTIONS) {
      held.add(event.code);
    } else if (event.target instanceof HTMLButtonElement) {
      return;
    } else if (event.code === "Space") {
      dash = true;
    } else if (event.key === "Enter") {
      input("text").focus();
    } else {
      return;
    }
    event.preventDefault();
  });
  addEventListener("keyup", (event) => held.delete(event.code));
  addEventListener("blur", () => held.clear());

  sky.onpointerdown = (event) => {
    if (drag) return;
    drag = { id: event.pointerId, left: event.clientX, top: event.clientY, x: 0, y: 0 };
    sky.setPointerCapture(event.pointerId);
    stick.style.cssText = `left: ${drag.left}px; top: ${drag.top}px`;
    stick.hidden = false;
  };
  sky.onpointermove = (event) => {
    if (drag?.id !== event.pointerId) return;
    const [x, y] = [event.clientX - drag.left, event.clientY - drag.top];
    const reach = Math.max(Math.hypot(x, y), STICK_REACH);
    [drag.x, drag.y] = [x / reach, y / reach];
    stick.style.setProperty("--knob", `${drag.x * STICK_REACH}px ${drag.y * STICK_REACH}px`);
  };
  sky.onlostpointercapture = (event) => {
    if (drag?.id !== event.pointerId) return;
    drag = undefined;
    stick.hidden = true;
  };
  element("dash").onpointerdown = (event) => {
    event.preventDefault();
    dash = true;
  };

  return () => {
    let { x, y } = drag ?? { x: 0, y: 0 };
    for (const code of held) [x, y] = [x + DIRECTIONS[code][0], y + DIRECTIONS[code][1]];
    if (x || y) document.body.classList.add("has-flown");
    const length = Math.max(Math.hypot(x, y), 1);
    const controls = { x: x / length, y: y / length, dash };
    dash = false;
    return controls;
  };
}
