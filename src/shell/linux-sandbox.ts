// Starts the sandboxed commands of one thread on Linux, and owns what they share. None ever runs outside its sandbox.
import type { Config } from "../config/config.ts";
import { messageOf, UserError } from "../host/errors.ts";
import type { Host } from "../host/host.ts";
import { failedToStart } from "../sandbox/bwrap.ts";
import { findCaches } from "../sandbox/caches.ts";
import { confine } from "../sandbox/confine.ts";
import { canCloseHostSockets } from "../sandbox/entry/landlock.ts";
import { PATH_CHANGED } from "../sandbox/entry/late-mounts.ts";
import { ThreadNamespaces } from "../sandbox/namespaces.ts";
import { NestedRepositories } from "../sandbox/nested-repositories.ts";
import type { Relay } from "../sandbox/network/relay.ts";
import type { SandboxPolicy } from "../sandbox/policy.ts";
import { proxyVariables } from "../sandbox/tool-settings.ts";
import type { Guardian } from "./guardian.ts";
import { portsOf, spawn } from "./launch.ts";
import { controlsOf, type Launch, type Launched, type Spawned, statusOf } from "./launched.ts";
import type { ListeningPort } from "./ports.ts";
import { endSandbox, sendSignal, TREE_VARIABLE } from "./process-tree.ts";

const ATTEMPTS = 4;

export class LinuxSandbox {
  private readonly repositories: NestedRepositories;
  /** The thread's namespaces, or the reason why the machine cannot give them. */
  private namespaces: Promise<ThreadNamespaces | string> | undefined;
  private proxy: Promise<Relay> | undefined;
  /** The commands that are running on the thread's loopback, oldest first. */
  private readonly onLoopback = new Set<Launch>();

  constructor(
    private readonly host: Host,
    private readonly closing: AbortSignal,
  ) {
    this.repositories = new NestedRepositories(closing);
  }

  beginTurn(): void {
    this.repositories.beginTurn();
  }

  /** Starts the search that the first command would wait for. */
  findRepositories(config: Config): Promise<string[]> {
    return this.repositories.find(config.permissionProfile === ":read-only" ? [] : config.workspaceRoots);
  }

  /** The first call's variables decide where the caches are. */
  openNamespaces(env: Launch["env"]): Promise<ThreadNamespaces | string> {
    this.closing.throwIfAborted();
    this.namespaces ??= ThreadNamespaces.open(this.host, findCaches(env, this.host.home)).catch(messageOf);
    return this.namespaces;
  }

  /**
   * Resolves once the program has begun. A path may go while its sandbox is being built, as /tmp/.git does when Codex
   * runs beside codEx. Nothing of the program has run by then, so it is tried again.
   */
  async launch(request: Launch, policy: SandboxPolicy, config: Config, guardian: Guardian): Promise<Launched> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.attempt(request, policy, config, guardian);
      } catch (error) {
        if (attempt === ATTEMPTS) throw error;
      }
    }
  }

  private async attempt(request: Launch, policy: SandboxPolicy, config: Config, guardian: Guardian): Promise<Launched> {
    const { host } = this;
    const shared = await this.openNamespaces(request.env);
    const namespaces = typeof shared === "string" ? undefined : shared;
    await namespaces?.refreshCaches();
    const env = { ...request.env, ...(await this.networkVariables(policy, namespaces)) };
    // A command that can write only to temporary folders need not wait for the search.
    const writesProject = policy.grants.some(({ access, temporary }) => access === "write" && !temporary);
    const repositories = writesProject ? await this.repositories.find(config.workspaceRoots) : [];
    this.closing.throwIfAborted();

    using untilEmpty = new DisposableStack();
    using untilSpawned = new DisposableStack();
    const confined = confine({ ...request, env }, policy, {
      ...{ host, namespaces, repositories, untilSpawned, untilEmpty },
      outerEnv: { [TREE_VARIABLE]: guardian.newTag() },
      announce: (path) => guardian.watchPlaceholder(path),
    });
    if (!policy.network) untilEmpty.adopt(this.onLoopback.add(request), (running) => void running.delete(request));

    let spawned: Spawned;
    try {
      spawned = spawn({ ...request, argv: confined.argv, cwd: "/", env: {} }, confined.files);
    } catch (error) {
      throw failedToStart(messageOf(error), host);
    }
    untilSpawned.dispose();
    // This process has nothing to do while the sandbox is built. Collecting now keeps it a fifth smaller.
    Bun.gc(false);
    const firstProcess = await confined.started;
    if (firstProcess === undefined) {
      const status = await statusOf(spawned);
      const startError = confined.startError();
      throw status === PATH_CHANGED ? new UserError(startError.trim()) : failedToStart(startError, host);
    }

    const { child } = spawned;
    const running = untilEmpty.move();
    const emptied = child.exited.then(() => endSandbox(firstProcess)).then(() => running.dispose());
    const forward = async (server: ListeningPort) => {
      if (!namespaces) throw new UserError(`The port cannot be opened. ${describeLimits(shared, policy)[0]}`);
      return (await import("../sandbox/network/forward.ts")).forwardPort(server, namespaces, host, running);
    };
    return {
      pid: child.pid,
      exited: emptied.then(() => statusOf(spawned)),
      type: (chars) => child.terminal?.write(chars),
      controls: controlsOf(spawned),
      signal: (signal) => sendSignal(-firstProcess, signal),
      kill() {
        child.kill("SIGKILL");
        return emptied;
      },
      ports: portsOf(child.pid, policy.network ? undefined : forward),
      sandbox: { limits: describeLimits(shared, policy), placeholders: confined.placeholders },
    };
  }

  async close(): Promise<void> {
    (await this.proxy?.catch(() => undefined))?.[Symbol.dispose]();
    const shared = await this.namespaces;
    if (typeof shared === "object") await shared.close();
  }

  private async networkVariables(policy: SandboxPolicy, namespaces?: ThreadNamespaces): Promise<Launch["env"]> {
    if (policy.network) return {};
    if (!policy.proxy || !namespaces) return { CODEX_SANDBOX_NETWORK_DISABLED: "1" };
    // A connection does not say which command has made it. The newest has the settings that the person last chose.
    const currentRules = () => {
      const { sandbox, hostGate: gate } = [...this.onLoopback].at(-1) ?? {};
      return sandbox?.proxy && gate && { filter: sandbox.proxy, gate };
    };
    this.proxy ??= import("../sandbox/network/proxy.ts").then(({ startProxy }) =>
      startProxy(namespaces, currentRules, this.host),
    );
    return proxyVariables(await (await this.proxy).start());
  }
}

/** What this machine's kernel keeps closed that the sandbox would otherwise allow, and why. */
function describeLimits(shared: ThreadNamespaces | string, { network }: SandboxPolicy): string[] {
  const limits: string[] = [];
  if (typeof shared === "string") {
    limits.push(
      `Commands cannot share namespaces on this machine (${shared}), so each has a loopback of its own, ` +
        "tool caches are read-only, and there is no network proxy.",
    );
  } else if (shared.readOnlyCaches.length > 0) {
    limits.push(
      `These caches are read-only, since the kernel would not overlay them: ${shared.readOnlyCaches.join(", ")}. ` +
        "That takes Linux 5.11, a $CODEX_HOME on a local disk, and no mount inside the cache.",
    );
  }
  if (!network && !canCloseHostSockets()) {
    limits.push(
      "Commands cannot make Unix sockets, since this kernel's Landlock cannot keep the machine's own closed.",
    );
  }
  return limits;
}
