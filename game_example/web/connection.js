// The client side of Skyloom's protocol: logs in as a guest, and comes back by itself after a loss.

const TOKEN_KEY = "skyloom.token";
const FIRST_RETRY_MS = 250;
const LONGEST_RETRY_MS = 5000;
const PING_MS = 15000;

/**
 * @typedef {"connecting" | "online" | "kicked"} Status
 * @typedef {{ text: string, resolve: (result: any) => void, reject: (error: Refusal) => void }} Pending
 * @typedef {{ player: number, token: string, session: string, replayed?: boolean }} Login
 * @typedef {object} Listener
 * @property {(status: Status) => void} status
 * @property {(name: string, data: any) => void} push
 */

/** A request that failed, with the server's error code or one of ours: "offline" or "unknown_outcome". */
export class Refusal extends Error {
  /** @param {string} code @param {string} message */
  constructor(code, message) {
    super(message);
    this.code = code;
  }
}

export class Connection {
  player = 0;

  /** @type {Status} */
  #status = "connecting";
  /** @type {WebSocket | undefined} */
  #socket;
  /** @type {Map<number, Pending>} */
  #pending = new Map();
  #url;
  #listener;
  #lastId = 0;
  #session = "";
  #seq = 0;
  #retryMs = FIRST_RETRY_MS;
  #silentPings = 0;

  /** @param {string} url @param {Listener} listener */
  constructor(url, listener) {
    this.#url = url;
    this.#listener = listener;
    setInterval(() => this.#ping(), PING_MS);
  }

  open() {
    this.#setStatus("connecting");
    this.#silentPings = 0;
    this.#socket = new WebSocket(this.#url);
    this.#socket.onopen = () => this.#logIn();
    this.#socket.onmessage = (event) => this.#receive(JSON.parse(event.data));
    this.#socket.onclose = () => this.#lose();
  }

  /**
   * Runs a command of the game, and gives its result or throws a Refusal.
   * @param {string} cmd @param {object} [args] @returns {Promise<any>}
   */
  call(cmd, args) {
    if (this.#status !== "online") return Promise.reject(new Refusal("offline", "not connected"));
    const id = ++this.#lastId;
    const text = JSON.stringify({ id, cmd, args });
    this.#socket?.send(text);
    return new Promise((resolve, reject) => this.#pending.set(id, { text, resolve, reject }));
  }

  #logIn() {
    const token = localStorage.getItem(TOKEN_KEY);
    const place = this.#session ? { session: this.#session, seq: this.#seq } : {};
    const request = token ? { cmd: "sys.resume", args: { token, ...place } } : { cmd: "sys.guest" };
    this.#socket?.send(JSON.stringify({ id: ++this.#lastId, ...request }));
  }

  /** @param {any} message */
  #receive(message) {
    this.#silentPings = 0;
    if (message.push === "sys.kicked") {
      this.#setStatus("kicked");
    } else if (message.push) {
      this.#seq = message.seq ?? this.#seq;
      this.#listener.push(message.push, message.data);
    } else if (this.#status === "connecting") {
      if (message.ok) this.#enter(message.result);
      else this.#refuseLogin(message.error.code);
    } else {
      const pending = this.#pending.get(message.id);
      this.#pending.delete(message.id);
      if (message.ok) pending?.resolve(message.result);
      else pending?.reject(new Refusal(message.error.code, message.error.message));
    }
  }

  /** @param {Login} login */
  #enter(login) {
    localStorage.setItem(TOKEN_KEY, login.token);
    this.player = login.player;
    this.#session = login.session;
    this.#retryMs = FIRST_RETRY_MS;
    // Within one login the server runs an id at most once. In a new one, a request sent again might run twice.
    for (const pending of this.#pending.values()) {
      if (login.replayed) this.#socket?.send(pending.text);
      else pending.reject(new Refusal("unknown_outcome", "the connection was lost before the answer came"));
    }
    if (!login.replayed) {
      this.#pending.clear();
      this.#seq = 0;
    }
    this.#setStatus("online");
  }

  /** @param {string} code */
  #refuseLogin(code) {
    if (code === "bad_token") localStorage.removeItem(TOKEN_KEY);
    this.#lose();
  }

  // A browser can take minutes to notice a dead connection, and shows a page no WebSocket pings.
  #ping() {
    if (!this.#socket) return;
    if (++this.#silentPings > 1) this.#lose();
    else this.call("sys.ping").catch(() => {});
  }

  #lose() {
    if (this.#socket) {
      this.#socket.onopen = this.#socket.onmessage = this.#socket.onclose = null;
      this.#socket.close();
      this.#socket = undefined;
    }
    // Two tabs that both came back would kick each other for ever.
    if (this.#status === "kicked") return;
    this.#setStatus("connecting");
    // The random part keeps a restarted server's players from all arriving at once.
    setTimeout(() => this.open(), this.#retryMs * (0.5 + Math.random() / 2));
    this.#retryMs = Math.min(this.#retryMs * 2, LONGEST_RETRY_MS);
  }

  /** @param {Status} status */
  #setStatus(status) {
    this.#status = status;
    this.#listener.status(status);
  }
}
