// The only ways between a thread's network and the machine's. A relay is a copy of codEx that has joined the thread's
// network but is not sandboxed, so it can bridge a port there and a Unix socket that commands cannot see. It reads
// nothing of what it carries, and ends when its input closes.
import { closeSync, openSync } from "node:fs";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { HOMELESS, ownExecutable } from "../../install/layout.ts";
import { sandboxPrograms } from "../bwrap.ts";
import { Descriptors } from "../entry/descriptors.ts";
import type { ThreadNamespaces } from "../namespaces.ts";
import { type Address, bridge, type Listener } from "./bridge.ts";

export async function runRelay(): Promise<number> {
  using listeners = new DisposableStack();
  for await (const line of console) {
    if (!line) continue;
    const [from, to]: [Address, Address] = JSON.parse(line);
    console.log(listeners.use(await bridge(from, to)).port);
  }
  return 0;
}

export async function startRelay(
  from: Address,
  to: Address,
  namespaces: ThreadNamespaces,
  host: Host,
): Promise<Listener> {
  using files = new DisposableStack();
  const descriptors = new Descriptors(sandboxPrograms(host).enter, files);
  // The executable is passed by its handle, since an update may replace the file.
  const program = files.adopt(openSync(ownExecutable(host), "r"), closeSync);
  const child = descriptors.spawn([
    ...namespaces.join(descriptors, { network: true, caches: false }),
    { calls: [descriptors.run(program, ["codex", "process-helper", "relay"], HOMELESS)], failure: "Cannot run codEx." },
  ]);
  child.stdin.write(`${JSON.stringify([from, to])}\n`);
  const { value } = await child.stdout.getReader().read();
  if (!value) throw new UserError(`Cannot reach into the sandbox's network: ${(await child.stderr.text()).trim()}`);
  return { port: Number(Buffer.from(value).toString()), [Symbol.dispose]: () => child.kill("SIGKILL") };
}
