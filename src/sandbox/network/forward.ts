// Opens a port of a thread's loopback to the person, on the machine's loopback only.
import { join } from "node:path";
import { codeOf } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import type { ThreadNamespaces } from "../namespaces.ts";
import { bridge } from "./bridge.ts";
import { Relay } from "./relay.ts";

/** Resolves to the address for a browser. The port is the same if it is free, and it stays open while `owner` lives. */
export async function forwardPort(
  server: { host: string; port: number },
  namespaces: ThreadNamespaces,
  host: Host,
  owner: DisposableStack,
): Promise<string> {
  const socket = { path: join(namespaces.folder, crypto.randomUUID().slice(0, 8)) };
  using parts = new DisposableStack();
  await parts.use(new Relay(socket, server, namespaces, host)).start();
  const listenAt = (port: number) => bridge({ host: "127.0.0.1", port }, socket);
  const { port } = parts.use(await listenAt(server.port).catch(() => listenAt(0)));
  // Dev servers expect the name localhost, which a browser may take for ::1.
  const name = await bridge({ host: "::1", port }, socket).then(
    (listener) => parts.use(listener) && "localhost",
    (error) => (codeOf(error) === "EADDRINUSE" ? "127.0.0.1" : "localhost"),
  );
  if (!owner.disposed) owner.use(parts.move());
  return `http://${name}:${port}/`;
}
