// `codex update`: installs the latest release.

import { isTerminal, STDERR } from "../exec/stdio.ts";
import { finishUpdate } from "../install/swap-windows.ts";
import { type Reporter, update as runUpdate } from "../install/update.ts";
import { defineCommand } from "./command.ts";
import { print, printStderr } from "./output.ts";

const INTERRUPTED = 130;

const reporter: Reporter = {
  say: printStderr,
  async downloading(label, download) {
    if (!isTerminal(STDERR)) {
      printStderr(`${label}...`);
      return download();
    }
    const { progress } = await import("@clack/prompts");
    const bar = progress({ max: 1, output: process.stderr, onCancel: () => process.exit(INTERRUPTED) });
    let shown = 0;
    bar.start(label);
    try {
      return await download((received, total) => {
        const share = total && received / total;
        bar.advance(share - shown, `${label}: ${(received / 2 ** 20).toFixed(1)} MB`);
        shown = share;
      });
    } finally {
      bar.clear();
    }
  },
};

const finish = defineCommand({
  flags: {},
  operands: [{ name: "pid", description: "The process to outlive", required: true }],
  async run({ host, operands: [pid] }) {
    await finishUpdate(host, Number(pid));
    return 0;
  },
});

export const update = defineCommand({
  flags: {},
  subcommands: { finish: { description: "Swap in a staged update", hidden: true, load: async () => finish } },
  async run({ host }) {
    print(await runUpdate(host, reporter));
    return 0;
  },
});
