// The proxy through which a thread's commands reach the hosts that they may. Their network has no other way out. It
// runs in codEx, and listens on their loopback through a relay.
import type { Socket } from "node:net";
import { join } from "node:path";
import type { HostFilter } from "../../config/config.ts";
import { messageOf, UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import type { ThreadNamespaces } from "../namespaces.ts";
import { listen, splice, spliceUpTo } from "./bridge.ts";
import { checkIfAddress, dial, HostRefused } from "./dial.ts";
import { type ProxyRequest, readRequest } from "./handshake.ts";
import type { HostGate } from "./hosts.ts";
import { Relay } from "./relay.ts";

/** The filter and the gate that hold right now, or undefined if no host may be reached. */
type CurrentRules = () => { filter: HostFilter; gate: HostGate } | undefined;

const READING_METHODS = ["GET", "HEAD", "OPTIONS"];

async function connectFor(client: Socket, request: ProxyRequest, filter: HostFilter, gate: HostGate, host: Host) {
  const { target, plain } = request;
  if (filter.onlyReads && !READING_METHODS.includes(plain?.method ?? "")) {
    throw new HostRefused(
      `The network's mode is "limited", so ${target.host} gets only plain HTTP requests that read.`,
    );
  }
  checkIfAddress(target, filter);
  const closed = new AbortController();
  const giveUp = () => closed.abort();
  client.once("close", giveUp);
  // Nothing is looked up before this, since a name alone can carry data out.
  const refusal = await gate.refusalOf(target);
  if (refusal) throw new HostRefused(refusal);
  const server = await dial(request, filter, host.env, closed.signal);
  client.off("close", giveUp);
  request.accept();
  const bodyBytes = filter.onlyReads ? 0 : plain?.bodyBytes;
  if (bodyBytes === undefined) splice(client, server);
  else spliceUpTo(bodyBytes, client, server);
}

async function serve(client: Socket, current: CurrentRules, host: Host): Promise<void> {
  const request = await readRequest(client).catch((error) => {
    if (error instanceof UserError) current()?.gate.report(error.message);
    client.destroySoon();
  });
  if (!request) return;
  const rules = current();
  try {
    if (!rules) throw new HostRefused("The network is closed.");
    await connectFor(client, request, rules.filter, rules.gate, host);
  } catch (error) {
    const isRefused = error instanceof HostRefused;
    const message = isRefused ? error.message : `Cannot reach ${request.target.host}: ${messageOf(error)}`;
    rules?.gate.report(message);
    request.reject(isRefused ? "refused" : "failed", message);
    client.resume();
  }
}

/** Resolves to the proxy's relay, which is not started yet. Disposing of the relay closes the proxy. */
export async function startProxy(namespaces: ThreadNamespaces, current: CurrentRules, host: Host): Promise<Relay> {
  using parts = new DisposableStack();
  const socket = { path: join(namespaces.folder, "proxy") };
  parts.use(await listen(socket, (client) => void serve(client, current, host)));
  return new Relay({ host: "127.0.0.1", port: 0 }, socket, namespaces, host, parts.move());
}
