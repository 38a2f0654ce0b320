// Finding players, and the page of one.
import { actions } from "./actions.js";
import { call, latestOnly, mutate } from "./api.js";
import { element, errorLine, link, searchBox, section, serviceLink, setText } from "./dom.js";
import { stateTree } from "./state.js";
import { table } from "./table.js";
import { dateTime } from "./units.js";

const BAN_LENGTHS = { "an hour": 3600, "a day": 86400, "a week": 604800, "for good": undefined };
const END_OF_DATES = 8e15;

/** @param {{ logins?: { kind: string, name: string }[] }} player */
function names({ logins }) {
  if (!logins) return "unknown, while the database does not answer";
  return logins.map(({ kind, name }) => (kind === "password" ? name : `${name} (${kind})`)).join(", ") || "a guest";
}

/** @param {{ status: string, ban?: { ends: number, reason: string } }} player */
function statusText({ status, ban }) {
  if (!ban) return status;
  return `banned ${ban.ends > END_OF_DATES ? "for good" : `until ${dateTime(ban.ends)}`}: ${ban.reason}`;
}

/** @type {Record<string, (player: any) => import("./dom.js").Child>} */
const FACTS = {
  Name: names,
  Status: statusText,
  Address: (player) => player.address,
  Agent: (player) => player.agent && serviceLink({ address: player.agent }),
  Created: (player) => player.logins && dateTime(player.created),
  Saved: (player) => player.logins && (player.saved ? dateTime(player.saved) : "never"),
};

export function playersPage() {
  const query = searchBox("query", "An id, or part of a name");
  const list = table("players", "Nobody.", (row) => row.id, [
    { title: "Player", cell: (row) => link(`player/${row.id}`, `${row.id}`) },
    { title: "Name", cell: names },
    { title: "Status", cell: statusText },
    { title: "Address", cell: (row) => row.address },
  ]);
  const errors = errorLine();
  const search = latestOnly("players", (rows) => list.show(rows));
  const find = () => errors.attempt(() => search({ query: query.value.trim() }));
  const form = element("form", {}, query, element("button", { id: "find" }, "Find"));
  form.onsubmit = (event) => {
    event.preventDefault();
    find();
  };
  find();
  const note = element("p", { className: "note" }, "Up to 50 are shown. An empty search lists those logged in here.");
  return [section("Players", form, note, errors, list)];
}

/**
 * @param {AbortSignal} _signal
 * @param {string} key
 */
export function playerPage(_signal, key) {
  const player = Number(key);
  const [errors, origin] = [errorLine(), element("p", { className: "note" })];
  const outcome = element("p", { id: "outcome", role: "status" });
  const state = stateTree(player, [], (is_live) =>
    setText(origin, is_live ? "As its agent had it when it was looked at." : "As it was last saved."),
  );
  state.id = "player-state";
  const facts = Object.entries(FACTS).map(([title, read]) => ({
    read,
    term: element("dt", { hidden: true }, title),
    value: element("dd", { id: title.toLowerCase(), hidden: true }),
  }));

  /** @param {any} row */
  async function show(row) {
    for (const { read, term, value } of facts) {
      const fact = read(row) || "";
      term.hidden = value.hidden = !fact;
      if (typeof fact === "string") setText(value, fact);
      else if (fact.textContent !== value.textContent) value.replaceChildren(fact);
    }
    await state.refresh();
  }

  const refresh = async () => show(await call("player", { player }));
  const button = actions(errors);
  /** @type {(command: string, title: string, done: string, more?: () => object) => HTMLElement} */
  const action = (command, title, done, more) =>
    button(command, title, async () => {
      setText(outcome, "");
      const row = await mutate(command, { player, ...more?.() }).catch((error) => {
        // The page was probably out of date, as when the player has left by itself.
        refresh().catch(() => {});
        throw error;
      });
      setText(outcome, `${done} at ${dateTime(Date.now())}.`);
      await show(row);
    });
  const reason = element("input", { id: "reason", placeholder: "Reason, shown to the player", ariaLabel: "Reason" });
  const lengths = Object.keys(BAN_LENGTHS).map((text) => element("option", {}, text));
  const length = element("select", { ariaLabel: "Length of the ban" }, ...lengths);
  const seconds = () => Object.values(BAN_LENGTHS)[length.selectedIndex];
  const controls = element(
    "p",
    {},
    reason,
    action("kick", "Kick", "Kicked", () => ({ reason: reason.value })),
    action("ban", "Ban", "Banned", () => ({ reason: reason.value, seconds: seconds() })),
    length,
    action("unban", "Lift the ban", "The ban was lifted"),
  );
  errors.attempt(refresh);
  // The buttons come first, so that they do not move when a fact comes or goes.
  const list = element("dl", {}, ...facts.flatMap(({ term, value }) => [term, value]));
  return [
    section(`Player ${key}`, controls, outcome, errors, list),
    section("State", button("look", "Look again", refresh), origin, state),
  ];
}
