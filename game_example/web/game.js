// Ties the page to the commands of player.lua. Whatever comes from the server is shown through textContent.

import { Client, SkyloomError } from "/skyloom.js";

const KEPT_LINES = 200;
const STATUS_TEXT = { connecting: "Connecting…", online: "Online", reconnecting: "Reconnecting…", offline: "Offline" };

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
const input = (id) => /** @type {HTMLInputElement} */ (element(id));

/** @type {NodeListOf<HTMLElement>} */
const wares = document.querySelectorAll("[data-item]");

const client = new Client();

client.onStatus((status, reason) => {
  document.body.dataset.status = status;
  element("status").textContent = reason?.code === "kicked" ? "Playing in another tab" : STATUS_TEXT[status];
  element("return").hidden = status !== "offline";
  element("game").toggleAttribute("disabled", status !== "online");
  if (reason && reason.code !== "kicked") notify(reason.message, "bad");
});

// After a short break the client gets the pushes that it missed. After a long one it logs in anew, and so comes here.
client.onLogin(() => {
  element("player").textContent = String(client.player);
  act("look");
});

client.on("chat", (/** @type {{ from: number, text: string }} */ { from, text }) => {
  addLine(from === client.player ? "You" : `Miner ${from}`, text);
});

client.on("gift", (/** @type {{ from: number, amount: number }} */ { from, amount }) => {
  addLine(`Miner ${from}`, `gave you ${amount} gold`).className = "gift";
  act("look");
});

async function enter() {
  try {
    if (!(await client.resume())) await client.guest();
  } catch (error) {
    if (!(error instanceof SkyloomError)) throw error; // onStatus has shown the others
  }
}

/**
 * Runs a command, and shows the state in its result or why it failed. Gives whether it succeeded.
 * @param {string} cmd @param {object} [args]
 */
async function act(cmd, args) {
  try {
    showState(await client.call(cmd, args));
    return true;
  } catch (error) {
    if (!(error instanceof SkyloomError)) throw error;
    notify(error.message, "bad");
    return false;
  }
}

/** @param {{ gold?: number, items?: Record<string, number> }} state */
function showState({ gold, items }) {
  if (gold !== undefined) element("gold").textContent = String(gold);
  if (!items) return;
  for (const { dataset } of wares) {
    element(`owned-${dataset.item}`).textContent = String(items[String(dataset.item)] ?? 0);
  }
}

/** @param {string} text @param {"good" | "bad"} tone */
function notify(text, tone) {
  const notice = element("notice");
  notice.textContent = text;
  notice.className = tone;
  notice.animate({ opacity: [1, 1, 0], offset: [0, 0.9] }, 4000);
}

/** @param {string} speaker @param {string} text */
function addLine(speaker, text) {
  const lines = element("lines");
  const following = lines.scrollHeight - lines.scrollTop - lines.clientHeight < 20;
  const line = lines.appendChild(document.createElement("li"));
  line.appendChild(document.createElement("b")).textContent = speaker;
  line.appendChild(document.createElement("bdi")).textContent = text;
  if (lines.childElementCount > KEPT_LINES) lines.firstElementChild?.remove();
  if (following) lines.scrollTop = lines.scrollHeight;
  return line;
}

element("dig").onclick = () => act("dig");
element("return").onclick = enter;

for (const ware of wares) {
  ware.onclick = async () => {
    const { item } = ware.dataset;
    if (await act("buy", { item })) notify(`You bought a ${item}`, "good");
  };
}

element("give").onsubmit = async (event) => {
  event.preventDefault();
  const [to, amount] = [input("to").valueAsNumber, input("amount").valueAsNumber];
  if (await act("give", { to, amount })) notify(`You gave ${amount} gold to miner ${to}`, "good");
};

element("say").onsubmit = async (event) => {
  event.preventDefault();
  const field = input("text");
  const text = field.value;
  field.value = "";
  if (!(await act("say", { text }))) field.value ||= text;
};

enter();
