// The only ways between a thread's network and the machine's. A relay is a copy of codEx that has joined the thread's
// network but is not sandboxed, so it can bridge a port there and a Unix socket that commands cannot see. It reads
// nothing of what it carries, and ends when its input closes.
import { closeSync, openSync, rmSync } from "node:fs";
import { UserError } from "../../host/errors.ts";
import type { Host } from "../../host/host.ts";
import { HOMELESS, ownExecutable } from "../../install/layout.ts";
import { sandboxPrograms } from "../bwrap.ts";
import { Descriptors } from "../entry/descriptors.ts";
import type { ThreadNamespaces } from "../namespaces.ts";
import { type Address, bridge } from "./bridge.ts";

export async function runRelay(): Promise<number> {
  using listeners = new DisposableStack();
  for await (const line of console) {
    if (!line) continue;
    const [from, to]: [Address, Address] = JSON.parse(line);
    console.log(listeners.use(await bridge(from, to)).port);
  }
  return 0;
}

/** A relay that dies is started again, at the same address if that is still free. */
export class Relay implements Disposable {
  private started: Promise<number> | undefined;
  private child: Bun.Subprocess | undefined;
  private port: number | undefined;

  /** `owned` is disposed of with the relay. */
  constructor(
    private readonly from: Address,
    private readonly to: Address,
    private readonly namespaces: ThreadNamespaces,
    private readonly host: Host,
    private readonly owned: DisposableStack = new DisposableStack(),
  ) {}

  /** Starts the relay unless it is running, and resolves to the port at which it listens. */
  start(): Promise<number> {
    this.started ??= this.spawn().catch((error: unknown) => {
      this.started = undefined;
      this.port = undefined;
      throw error;
    });
    return this.started;
  }

  [Symbol.dispose](): void {
    this.owned.dispose();
    this.child?.kill("SIGKILL");
  }

  private async spawn(): Promise<number> {
    using files = new DisposableStack();
    const descriptors = new Descriptors(sandboxPrograms(this.host).enter, files);
    // The executable is passed by its handle, since an update may replace the file.
    const program = files.adopt(openSync(ownExecutable(this.host), "r"), closeSync);
    const child = descriptors.spawn([
      ...this.namespaces.join(descriptors, { network: true, caches: false }),
      {
        calls: [descriptors.run(program, ["codex", "process-helper", "relay"], HOMELESS)],
        failure: "Cannot run codEx.",
      },
    ]);
    this.child = child;
    // A relay that was killed has left its socket behind.
    if ("path" in this.from) rmSync(this.from.path, { force: true });
    const from = "path" in this.from ? this.from : { ...this.from, port: this.port ?? this.from.port };
    child.stdin.write(`${JSON.stringify([from, this.to])}\n`);
    const { value } = await child.stdout.getReader().read();
    if (!value) throw new UserError(`Cannot reach into the sandbox's network: ${(await child.stderr.text()).trim()}`);
    this.port = Number(Buffer.from(value).toString());
    void child.exited.then(() => {
      this.started = undefined;
      // If this fails, the next command that needs the proxy tries again, and reports why.
      if (!this.owned.disposed) this.start().catch(() => {});
    });
    return this.port;
  }
}
