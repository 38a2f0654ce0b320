import { once } from "node:events";
import net from "node:net";

/** One connection through a proxy. "up" is towards the server. */
class Link {
  /** By direction, how many more bytes get through. When a direction runs out, `onSpent` is called, once. */
  budget = { up: Infinity, down: Infinity };
  onSpent = () => {};
  /** By direction, all that has come, passed on or not. */
  seen = { up: [], down: [] };
  #held = [];

  constructor(client, server) {
    this.client = client;
    this.server = server;
    this.#carry("up", client, server);
    this.#carry("down", server, client);
  }

  #carry(direction, from, to) {
    from.setNoDelay().on("error", () => {});
    from.on("close", () => this.frozen || to.end());
    from.on("data", (bytes) => {
      this.seen[direction].push(bytes);
      const passing = this.frozen ? 0 : Math.min(bytes.length, this.budget[direction]);
      this.budget[direction] -= passing;
      if (passing > 0) to.write(bytes.subarray(0, passing));
      if (passing === bytes.length) return;
      if (direction === "up") this.#held.push(bytes.subarray(passing));
      if (this.frozen) return;
      this.frozen = true;
      this.onSpent(direction);
    });
  }

  /** The bytes that were stuck on their way up arrive after all. */
  deliverLate() {
    this.server.end(Buffer.concat(this.#held));
  }

  close() {
    this.frozen = true;
    this.client.end();
    this.server.end();
  }

  /** The requests that have come, on TCP. */
  requests() {
    const requests = [];
    for (let rest = Buffer.concat(this.seen.up); rest.length > 0; rest = rest.subarray(4 + rest.readUInt32BE())) {
      requests.push(JSON.parse(rest.subarray(4, 4 + rest.readUInt32BE())));
    }
    return requests;
  }
}

/** Stands between clients and the server at `url`, or later at `target`. `onLink` is given each new connection. */
export async function startProxy(url, onLink = () => {}) {
  const listener = net.createServer((client) => {
    const { hostname, port } = new URL(proxy.target);
    const link = new Link(client, net.connect(port, hostname));
    proxy.links.push(link);
    proxy.onLink(link);
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const proxy = {
    url: `${new URL(url).protocol}//127.0.0.1:${listener.address().port}`,
    target: url,
    links: [],
    onLink,
    get link() {
      return proxy.links.at(-1);
    },
    /** Closes the connection, and each new one until `mend`. */
    sever() {
      proxy.onLink = (link) => link.close();
      proxy.link?.close();
    },
    mend() {
      proxy.onLink = onLink;
    },
    stop() {
      listener.close();
      for (const { client, server } of proxy.links) for (const socket of [client, server]) socket.destroy();
    },
  };
  return proxy;
}
