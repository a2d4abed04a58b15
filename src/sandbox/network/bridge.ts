// Joins sockets, so that what one receives the other sends.
import { once } from "node:events";
import { connect, createServer, type Server, type Socket } from "node:net";
import { Transform } from "node:stream";

export type Address = { path: string } | { host: string; port: number };

export function splice(one: Socket, other: Socket): void {
  for (const [from, to] of [
    [one, other],
    [other, one],
  ] as const) {
    from.on("error", () => to.destroy());
    // What is still on its way to the other side is sent first.
    from.on("close", () => to.destroySoon());
    if (from.destroyed) to.destroy();
    else from.pipe(to);
  }
}

/** Like `splice`, but of what the client sends, only the first `bytes` reach the server. */
export function spliceUpTo(bytes: number, client: Socket, server: Socket): void {
  let left = bytes;
  const cut = new Transform({
    transform(chunk: Buffer, _encoding, done) {
      const kept = chunk.subarray(0, left);
      left -= kept.length;
      done(null, kept);
    },
  });
  server.on("error", () => client.destroy()).pipe(client);
  client
    .on("close", () => server.destroy())
    .pipe(cut)
    .pipe(server, { end: false });
}

/** Closing the result ends its connections too. */
export async function listen(address: Address, serve: (socket: Socket) => void): Promise<Listener> {
  const sockets = new Set<Socket>();
  const server: Server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    sockets.add(socket);
    socket.on("error", () => socket.destroy()).on("close", () => sockets.delete(socket));
    serve(socket);
  });
  await once(server.listen(address), "listening");
  const bound = server.address();
  return {
    port: typeof bound === "object" && bound ? bound.port : 0,
    [Symbol.dispose]() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

export interface Listener extends Disposable {
  /** The port is 0 for a Unix socket. */
  port: number;
}

/** Carries each connection that is made to `from` on to `to`. */
export function bridge(from: Address, to: Address): Promise<Listener> {
  return listen(from, (socket) => splice(socket, connect({ ...to, allowHalfOpen: true, noDelay: true })));
}
