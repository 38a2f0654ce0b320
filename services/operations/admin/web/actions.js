// Buttons whose action runs once, even after a double click or a held key.
import { element } from "./dom.js";

// The usual interval of a double click. It also covers two key presses, which the browser does not count as one.
const REPEAT_MILLISECONDS = 500;

// The second click of a double click may come after the reply to the first, or hit an element that the first created.
/** @param {MouseEvent | KeyboardEvent} event */
function dropRepeat(event) {
  const isRepeat = "repeat" in event ? event.repeat && event.key === "Enter" : event.detail > 1;
  if (!(isRepeat && event.target instanceof Element && event.target.closest("button, a, summary"))) return;
  event.preventDefault();
  event.stopPropagation();
}
addEventListener("click", dropRepeat, true);
addEventListener("keydown", dropRepeat, true);

/**
 * Returns a function that makes buttons, of which only one can run at a time. They are not `disabled` meanwhile, since
 * that would take the focus away.
 * @param {{ attempt: (step: () => Promise<unknown>) => Promise<void> }} errors shows a failure
 */
export function actions(errors) {
  /** @type {HTMLButtonElement[]} */
  const buttons = [];
  /** @type {{ button?: HTMLElement, at: number }} */
  let last = { at: 0 };

  /**
   * @param {string} id
   * @param {string} title
   * @param {() => Promise<unknown>} step
   */
  return (id, title, step) => {
    const button = element("button", { id }, title);
    button.onclick = async ({ timeStamp }) => {
      if (button.ariaDisabled || (last.button === button && timeStamp - last.at < REPEAT_MILLISECONDS)) return;
      last = { button, at: timeStamp };
      for (const each of buttons) each.ariaDisabled = "true";
      await errors.attempt(step);
      for (const each of buttons) each.ariaDisabled = null;
    };
    buttons.push(button);
    return button;
  };
}
