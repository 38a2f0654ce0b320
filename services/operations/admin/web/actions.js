// Buttons that do something, once for each time that the operator means it.
import { element } from "./dom.js";

// The usual time for a double click. It also covers two presses of a key, which the browser does not count.
const REPEAT_MILLISECONDS = 500;

// The second click of a double click may come after the answer to the first, or land on what the first has put there.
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
 * Gives a function that makes buttons, of which one at a time is at work. They are not `disabled` meanwhile, since that
 * would take the focus away.
 * @param {{ attempt: (step: () => Promise<unknown>) => Promise<void> }} trouble shows a failure
 */
export function actions(trouble) {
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
      await trouble.attempt(step);
      for (const each of buttons) each.ariaDisabled = null;
    };
    buttons.push(button);
    return button;
  };
}
