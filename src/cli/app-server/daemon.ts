// `codex app-server daemon` and `codex app-server proxy`.

import { connect } from "node:net";
import { resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { isTerminal, STDERR, STDIN } from "../../exec/stdio.ts";
import { messageOf, UserError } from "../../host/errors.ts";
import type { DaemonCommand } from "../../protocol/daemon.ts";
import { controlDaemon } from "../../server/daemon/control.ts";
import { controlSocketPath } from "../../server/listen.ts";
import { type Command, defineCommand, type Subcommand, UsageError } from "../command.ts";
import { printJson } from "../output.ts";

const NOT_RUNNING = "The daemon is not running. Start it with codex app-server daemon start.";

function simple(name: DaemonCommand, description: string): Subcommand {
  const command = defineCommand({
    flags: {},
    async run({ host }) {
      const report = await controlDaemon(host, name);
      if (name === "version" && report.status === "notRunning") throw new UserError(NOT_RUNNING);
      printJson(report);
      return 0;
    },
  });
  return { description, load: async () => command };
}

async function confirmUpdate(): Promise<boolean> {
  const message = "Pin the daemon to a copy of this codEx? If it is running it restarts, which interrupts its turns.";
  if (!isTerminal(STDIN) || !isTerminal(STDERR)) throw new UserError(`${message} Add --yes to agree.`);
  const { confirm } = await import("@clack/prompts");
  return (await confirm({ message, initialValue: false, output: process.stderr })) === true;
}

const update = defineCommand({
  flags: {
    "from-cli": { type: "boolean", description: "Copy this program's package; the daemon never downloads" },
    yes: { type: "boolean", short: "y", description: "Do not ask first" },
  },
  async run({ host, flags }) {
    if (!flags["from-cli"]) throw new UsageError("The daemon never downloads. Run codex update, or add --from-cli.");
    if (!flags.yes && !(await confirmUpdate())) return 1;
    printJson(await controlDaemon(host, "update"));
    return 0;
  },
});

const run = defineCommand({
  flags: {},
  operands: [{ name: "program", description: "The path to watch for a new version", required: true }],
  async run({ host, operands: [program = host.executable] }) {
    const [{ createAgent }, { serveAsDaemon }] = await Promise.all([
      import("../../agent/agent.ts"),
      import("../../server/daemon/serve.ts"),
    ]);
    await serveAsDaemon({ host, connect: (frontEnd) => createAgent(host, frontEnd) }, program);
    return 0;
  },
});

export const daemon: Command = defineCommand({
  flags: {},
  subcommands: {
    start: simple("start", "Start the daemon, unless it is running"),
    restart: simple("restart", "Stop the daemon and start it again"),
    bootstrap: simple("bootstrap", "The same as restart"),
    stop: simple("stop", "Stop the daemon, interrupting its turns"),
    version: simple("version", "Show the running daemon's version"),
    update: { description: "Pin the daemon to a copy of this program", load: async () => update },
    run: { description: "Be the daemon", hidden: true, load: async () => run },
  },
});

export const proxy: Command = defineCommand({
  flags: { sock: { type: "string", valueHint: "path", description: "The socket, if not the daemon's" } },
  async run({ host, flags }) {
    const path = flags.sock ? resolve(host.cwd, flags.sock) : controlSocketPath(host);
    const socket = connect(path);
    process.stdin.pipe(socket);
    await pipeline(socket, process.stdout).catch((error) => {
      throw new UserError(`Cannot reach ${path}: ${messageOf(error)}. Is the server running?`);
    });
    return 0;
  },
});
