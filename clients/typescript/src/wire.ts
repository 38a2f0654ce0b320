// The messages of docs/protocol.md, and how they become text.

import { SkyloomError } from "./error.js";

export interface Push {
  push: string;
  seq?: number;
  data?: unknown;
}

export type Reply =
  | { id: number; ok: true; result?: unknown; unconfirmed?: true }
  | { id: number | null; ok: false; error: { code: string; message: string } };

export interface Welcome {
  player: number;
  token: string;
  session: string;
  replayed?: boolean;
}

export interface Ack {
  seq: number;
  id: number;
  frame?: number;
}

export type Fields = Record<string, unknown>;

export interface RoomInfo {
  id: string;
  code: string;
  kind: string;
  tick_rate: number;
}

/** The data of `sys.state`, or a binary frame once it is decoded. */
export interface Frame {
  frame: number;
  tick: number;
  room?: RoomInfo;
  input?: number;
  partial?: boolean;
  whole?: Record<string, Fields>;
  change?: Record<string, Fields>;
  gone?: number[];
  /** Only from binary frames: by id, how many earlier changes a change includes, if any. */
  skipped?: Record<string, number>;
  /** Only from binary frames: an empty frame follows when changes stop, so silence means that frames are late. */
  reportsStops?: boolean;
}

/** The data of `sys.left`. */
export interface Departure {
  room: string;
  reason: "left" | "moved" | "kicked" | "closed" | "crashed";
  message?: string;
}

export interface Request {
  cmd: string;
  args?: object;
  input?: number;
  seen?: number;
}

/** A request that has no `id` or `ack` yet. `bytes` allows for both. */
export interface Body {
  readonly cmd: string;
  readonly text: string;
  readonly bytes: number;
}

export const PROTOCOL = 1;

const ENVELOPE_BYTES = 100;
const ESCAPED_BACKSLASH_OR_LONE_SURROGATE = /\\\\|\\ud[89a-f]../g;
const encoder = new TextEncoder();

/** JSON.stringify would write null, which the server takes for a missing field. */
function refuseNonFinite(key: string, value: unknown): unknown {
  if (typeof value === "number" && !Number.isFinite(value)) throw new RangeError(`"${key}" is ${value}`);
  return value;
}

/** Throws `not_sent` for a request that the server could not read, or would close the connection for. */
export function encode(request: Request, maxBytes: number): Body {
  const { cmd } = request;
  let text: string;
  try {
    text = JSON.stringify(request, refuseNonFinite);
  } catch (error) {
    throw new SkyloomError("not_sent", `the arguments of "${cmd}" cannot be JSON: ${(error as Error).message}`);
  }
  // Cutting a string to length can leave half an emoji, which UTF-8 cannot hold.
  text = text.replace(ESCAPED_BACKSLASH_OR_LONE_SURROGATE, (found) => (found === "\\\\" ? found : "\ufffd"));
  const bytes = encoder.encode(text).length + ENVELOPE_BYTES;
  if (bytes > maxBytes) {
    throw new SkyloomError("not_sent", `"${cmd}" takes ${bytes} bytes, and maxMessageBytes is ${maxBytes}`);
  }
  return { cmd, text, bytes };
}

export function withEnvelope(body: Body, id?: number, ack?: Ack): string {
  const head = (id === undefined ? "" : `"id":${id},`) + (ack ? `"ack":${JSON.stringify(ack)},` : "");
  return `{${head}${body.text.slice(1)}`;
}

/** Returns undefined for text that is not a message of the protocol. */
export function decode(text: string): Push | Reply | undefined {
  try {
    const message = JSON.parse(text);
    if (typeof message.push === "string" || message.ok === true || typeof message.error.code === "string") {
      return message;
    }
  } catch {}
  return undefined;
}

export const PING = encode({ cmd: "sys.ping" }, Infinity);
export const LOGOUT = encode({ cmd: "sys.logout" }, Infinity);
