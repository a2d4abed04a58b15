// WebSocket listeners, on a Unix socket that only its user can open or on a port that needs a token. No web page may
// connect, and a client that stops reading is dropped rather than waited for.
import { once } from "node:events";
import { lstatSync, rmSync } from "node:fs";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { codeOf, messageOf, UserError } from "../host/errors.ts";
import { makePrivateFolder } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { type Client, END_BYTES, MAX_MESSAGE_BYTES } from "./client.ts";
import type { AppServer } from "./server.ts";
import type { TokenCheck } from "./tokens.ts";

export interface Listener {
  address: string;
  /** This resolves when the listener has no more to do. */
  ended?: Promise<void>;
  close(): Promise<void>;
}

type Link = { client?: Client };

const MAX_UNREAD_BYTES = 2 * MAX_MESSAGE_BYTES;

/** Where `unix://` leads. */
export function controlSocketPath({ codexHome }: Host): string {
  return join(codexHome, "app-server-control", "app-server-control.sock");
}

/** Resolves when the process is told to stop. */
export function stopSignal(): Promise<undefined> {
  return new Promise((stop) => {
    for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => stop(undefined));
  });
}

function handlers(app: AppServer, admits: TokenCheck) {
  const websocket: Bun.WebSocketHandler<Link> = {
    // A frame of up to twice the limit is refused with an answer. A longer one closes the connection.
    maxPayloadLength: 2 * MAX_MESSAGE_BYTES,
    backpressureLimit: MAX_UNREAD_BYTES,
    closeOnBackpressureLimit: true,
    idleTimeout: 0,
    open(socket) {
      socket.data.client = app.connect((text) => socket.send(text));
    },
    message({ data: { client } }, message) {
      const text = message.toString();
      if (Buffer.byteLength(message) <= MAX_MESSAGE_BYTES) return client?.receive(text);
      return client?.refuseOversized(text.slice(0, END_BYTES), text.slice(-END_BYTES));
    },
    close: ({ data }) => data.client && app.hub.disconnect(data.client),
  };
  async function fetch(request: Request, server: Bun.Server<Link>): Promise<Response | undefined> {
    const { headers, url } = request;
    if (headers.has("origin")) return new Response("Web pages may not connect.\n", { status: 403 });
    if (/\/(readyz|healthz)$/.test(url)) return new Response();
    const token = /^Bearer +(.+)$/i.exec(headers.get("authorization") ?? "")?.[1];
    if (!(await admits(token ?? ""))) return new Response("The bearer token is missing or wrong.\n", { status: 401 });
    return server.upgrade(request, { data: {} }) ? undefined : new Response("Connect by WebSocket.\n", { status: 426 });
  }
  return { websocket, fetch, development: false };
}

export function listenOnPort(app: AppServer, hostname: string, port: number, admits: TokenCheck): Listener {
  try {
    const server = Bun.serve({ hostname, port, ...handlers(app, (token) => token !== "" && admits(token)) });
    return { address: `ws://${server.url.host}`, close: async () => void server.stop(true) };
  } catch (error) {
    throw new UserError(`Cannot listen on ${hostname}:${port}: ${messageOf(error)}`);
  }
}

/** Removes what a dead server left, and nothing else. */
async function clearStaleSocket(path: string): Promise<void> {
  const found = lstatSync(path, { throwIfNoEntry: false });
  if (!found) return;
  if (found.isFile() || found.isDirectory()) throw new UserError(`Cannot listen on ${path}: it is not a socket.`);
  const probe = connect(path);
  const failure = await once(probe, "connect").then(() => undefined, codeOf);
  probe.destroy();
  if (failure === "ECONNREFUSED" || failure === "ENOENT") return rmSync(path, { force: true });
  throw new UserError(`Cannot listen on ${path}: ${failure ?? "another server is listening there"}.`);
}

export async function listenOnSocket(app: AppServer, path: string): Promise<Listener> {
  makePrivateFolder(dirname(path));
  await clearStaleSocket(path);
  // The socket is private from its first moment, which a chmod afterwards could not promise.
  const mask = process.umask(0o177);
  try {
    const server = Bun.serve({ unix: path, ...handlers(app, () => true) });
    const close = async () => {
      void server.stop(true);
      rmSync(path, { force: true });
    };
    return { address: `unix://${path}`, close };
  } finally {
    process.umask(mask);
  }
}
