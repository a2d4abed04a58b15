// What codEx starts itself for when it runs commands. These are not for people to call.
import type { Host } from "../host/host.ts";
import { defineCommand, type Subcommand } from "./command.ts";

function job(description: string, run: (call: { host: Host }) => Promise<number>): Subcommand {
  return { description, load: async () => defineCommand({ flags: {}, run }) };
}

export const processHelper = defineCommand({
  flags: {},
  subcommands: {
    relay: job("Carry connections into or out of a thread's network", async () =>
      (await import("../sandbox/network/relay.ts")).runRelay(),
    ),
    "enter-job": job("Run a command in a Windows job", async ({ host }) =>
      (await import("../shell/windows/enter.ts")).enter(host.env),
    ),
    "clean-up": job("End the commands of a codEx that was killed", async () => {
      await (await import("../shell/guardian.ts")).runCleanup(await Bun.stdin.json());
      return 0;
    }),
  },
});
