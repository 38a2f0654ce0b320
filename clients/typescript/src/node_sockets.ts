import net from "node:net";
import tls from "node:tls";
import WebSocket from "ws";
import type { Dial, Socket, SocketEvents } from "./connection.js";
import { BINARY_FRAME } from "./frame_decoder.js";

/** Above the longest text that the server's 16 MiB for a value can become. */
const MAX_INCOMING_BYTES = 100 * 1024 * 1024;
const LENGTH_BYTES = 4;
/** How long a closed socket has for its last bytes. A dead peer would otherwise keep the process alive. */
const LINGER = 1000;

function dialWebSocket(url: URL, events: SocketEvents): Socket {
  const socket = new WebSocket(url, { maxPayload: MAX_INCOMING_BYTES, perMessageDeflate: false });
  socket.on("open", events.open);
  socket.on("message", (data, isBinary) => events.message(isBinary ? (data as Buffer) : data.toString()));
  socket.on("error", (error) => events.close(describe(error)));
  socket.on("close", (code, reason) => events.close(reason.toString() || `the WebSocket closed with code ${code}`));
  return {
    send: (text) => socket.send(text),
    unsentBytes: () => socket.bufferedAmount,
    close() {
      socket.close();
      setTimeout(() => socket.terminate(), LINGER).unref();
    },
  };
}

function dialStream(url: URL, events: SocketEvents): Socket {
  const [host, port] = [url.hostname.replace(/^\[|\]$/g, ""), Number(url.port)];
  const socket =
    url.protocol === "tls:"
      ? tls.connect({ host, port, servername: net.isIP(host) ? undefined : host }, events.open)
      : net.connect({ host, port }, events.open);
  socket.setNoDelay();

  let length: number | undefined;
  socket.on("readable", () => {
    for (;;) {
      const wanted = length ?? LENGTH_BYTES;
      const bytes: Buffer | null = socket.read(wanted);
      // At its end a stream returns what it has left, however little.
      if (bytes?.length !== wanted) return;
      if (length !== undefined) events.message(bytes[0] === BINARY_FRAME ? bytes : bytes.toString());
      length = length === undefined ? bytes.readUInt32BE() : undefined;
      if (length === 0 || (length ?? 0) > MAX_INCOMING_BYTES) {
        socket.destroy(new Error("the peer does not speak Skyloom's protocol over TCP"));
        return;
      }
    }
  });
  socket.on("error", (error) => events.close(describe(error)));
  socket.on("close", () => events.close("the connection closed"));

  return {
    send(text) {
      const frame = Buffer.allocUnsafe(LENGTH_BYTES + Buffer.byteLength(text));
      frame.write(text, frame.writeUInt32BE(frame.length - LENGTH_BYTES));
      socket.write(frame);
    },
    unsentBytes: () => socket.writableLength,
    close() {
      socket.end();
      setTimeout(() => socket.destroy(), LINGER).unref();
    },
  };
}

/** When every address of a host name fails, the error has a code but no message. */
function describe(error: NodeJS.ErrnoException): string {
  return error.message || String(error.code);
}

/** Node reports all the messages of one read in a single task. */
function inOwnTasks(events: SocketEvents): SocketEvents {
  return {
    open: () => setImmediate(events.open),
    message: (data) => setImmediate(events.message, data),
    close: (why) => setImmediate(events.close, why),
  };
}

export function dialerFor(address: string): Dial {
  if (!/^(wss?:\/\/.|(tcp|tls):\/\/.+:\d+\/?$)/.test(address)) {
    throw new TypeError(`"${address}" is not an address such as "wss://example.com" or "tcp://127.0.0.1:8081"`);
  }
  const url = new URL(address);
  const dial = url.protocol.startsWith("ws") ? dialWebSocket : dialStream;
  return (events) => dial(url, inOwnTasks(events));
}
