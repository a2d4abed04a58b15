// What can stand between codEx and a scripted model: a private authority, a relay and a proxy.
import { connect, createServer } from "node:net";
import { $ } from "bun";
import { afterTest } from "./cleanup.ts";

/** Returns a server's `tls` options for these names, and has the box trust them. */
export async function certify(box, names = "IP:127.0.0.1") {
  await $`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ca.pem -subj /CN=test -addext subjectAltName=${names} -addext basicConstraints=CA:FALSE`
    .cwd(box.root)
    .quiet();
  box.env.CODEX_CA_CERTIFICATE = `${box.root}/ca.pem`;
  return { key: box.read(`${box.root}/key.pem`), cert: box.read(`${box.root}/ca.pem`) };
}

/** Passes every connection on to the model. As a proxy it first takes a CONNECT, whose target it only records. */
export async function relayTo(model, { isProxy = false } = {}) {
  const pairs = [];
  const relay = {
    uploaded: 0,
    targets: [],
    /** The connections that are open now stay open, but carry nothing more. */
    forget() {
      for (const end of pairs.flat()) end.unpipe();
    },
  };
  const server = createServer(async (client) => {
    const upstream = connect(model.server.port, "127.0.0.1");
    pairs.push([client, upstream]);
    for (const end of [client, upstream]) end.on("error", () => {});
    if (isProxy) {
      relay.targets.push(String(await new Promise((resolve) => client.once("data", resolve))).split(" ")[1]);
      client.write("HTTP/1.1 200 OK\r\n\r\n");
    }
    client.on("data", (chunk) => {
      relay.uploaded += chunk.length;
    });
    client.pipe(upstream).pipe(client);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  afterTest(() => {
    for (const end of pairs.flat()) end.destroy();
    server.close();
  });
  return Object.assign(relay, { origin: `http://127.0.0.1:${server.address().port}` });
}
