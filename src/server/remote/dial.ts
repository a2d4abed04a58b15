// Where `--remote` leads, and the connection to it. A token never crosses a network unencrypted.
import { closeSync, openSync } from "node:fs";
import { resolve } from "node:path";
import { isMissing, messageOf, UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { LOOPBACK } from "../../host/http.ts";
import { withImagesInline } from "../../model/images.ts";
import type { UserInput } from "../../protocol/items.ts";
import type { ConfigRequest } from "../../protocol/settings.ts";
import { controlSocketPath } from "../listen.ts";

type Params = { threadId?: string; config?: ConfigRequest; input?: UserInput[] };

export interface Endpoint {
  /** The address as people are shown it. */
  name: string;
  target: { socket: string } | { url: string; token?: string };
  /** Makes a request's paths mean to the server what they meant here. */
  adapt(params: object): Promise<object>;
}

const O_PATH = 0o10000000;
/** How long a server may take to accept a connection, and then to answer its greeting. */
export const TIMEOUT_MS = 10_000;

/** A socket's server has the same files, but not the same current folder. */
function socketEndpoint(host: Host, socket: string = controlSocketPath(host)): Endpoint {
  if (host.platform === "win32") throw new UserError("On Windows, codEx reaches a server only at ws:// or wss://.");
  async function adapt({ config, ...rest }: Params): Promise<object> {
    if (!config) return rest;
    const addDirs = config.addDirs?.map((folder) => resolve(host.cwd, folder));
    // A change to a thread's settings that names no folder leaves the thread where it is.
    const cwd = rest.threadId && !config.cwd ? undefined : resolve(host.cwd, config.cwd ?? "");
    return { ...rest, config: { ...config, cwd, addDirs } };
  }
  return { name: `unix://${socket}`, target: { socket }, adapt };
}

/** A port's server may be on another machine, so folders are its own, and images travel in the message. */
function portEndpoint({ cwd }: Host, url: URL, token: string | undefined): Endpoint {
  const adapt = async ({ input, ...rest }: Params) => ({
    ...rest,
    input: input && (await withImagesInline(input, cwd)),
  });
  return { name: url.origin, target: { url: url.href, token }, adapt };
}

export function endpointOf(host: Host, address: string, tokenVariable?: string): Endpoint {
  const url = URL.parse(address);
  if (address.startsWith("unix://")) {
    if (tokenVariable) throw new UserError("A Unix socket takes no token. Leave out --remote-auth-token-env.");
    const path = address.slice("unix://".length);
    return socketEndpoint(host, path ? resolve(host.cwd, path) : undefined);
  }
  if (!url || !/^wss?:$/.test(url.protocol) || url.hash) {
    throw new UserError(`Cannot connect to "${address}". Use unix://, unix://PATH, ws://HOST:PORT or wss://HOST:PORT.`);
  }
  if (tokenVariable === undefined) return portEndpoint(host, url, undefined);
  const token = host.env[tokenVariable]?.trim();
  if (!token) throw new UserError(`The variable ${tokenVariable} should hold the server's token, but is empty.`);
  if (!/^[ -~]+$/.test(token)) throw new UserError(`The token in ${tokenVariable} must be one line of ASCII.`);
  if (url.protocol === "ws:" && !LOOPBACK.test(url.hostname)) {
    throw new UserError(`The token would reach ${url.host} unencrypted. Use wss://, or a tunnel to localhost.`);
  }
  return portEndpoint(host, url, token);
}

function open(url: string, token?: string): Promise<WebSocket> {
  const socket = new WebSocket(url, { headers: token ? { authorization: `Bearer ${token}` } : {} });
  return new Promise((resolve, reject) => {
    socket.onopen = () => resolve(socket);
    socket.onclose = ({ reason }) => reject(new Error(reason));
    setTimeout(() => reject(new Error("it does not answer")), TIMEOUT_MS).unref();
  });
}

export async function dial({ name, target }: Endpoint): Promise<WebSocket> {
  try {
    if ("url" in target) return await open(target.url, target.token);
    // A URL cannot spell every path, but it can spell a descriptor's.
    using held = new DisposableStack();
    return await open(`ws+unix:///proc/self/fd/${held.adopt(openSync(target.socket, O_PATH), closeSync)}`);
  } catch (error) {
    const advice =
      "url" in target
        ? "Check the address, and the token that --remote-auth-token-env names."
        : "Start a server there, as with codex app-server daemon start.";
    throw new UserError(
      `Cannot connect to ${name}: ${isMissing(error) ? "no such socket" : messageOf(error)}. ${advice}`,
    );
  }
}
