// Plain `codex`: the chat in the terminal.
import { resolve } from "node:path";
import { createAgent } from "../agent/agent.ts";
import type { Host } from "../host/host.ts";
import type { UserInput } from "../protocol/items.ts";
import type { Opening } from "../tui/onboarding/index.ts";
import { runTui } from "../tui/run.ts";
import type { FlagValues } from "./command.ts";
import { type chatFlags, configRequest, withModelFlags } from "./shared-flags.ts";

export async function chat(
  host: Host,
  flags: FlagValues<typeof chatFlags>,
  prompt?: string,
  opening: Opening = { how: "start" },
): Promise<number> {
  const input = (flags.image ?? []).map((path): UserInput => ({ type: "localImage", path: resolve(host.cwd, path) }));
  if (prompt?.trim()) input.push({ type: "text", text: prompt });
  return runTui({
    host,
    connect: (frontEnd) => createAgent(host, frontEnd),
    config: await withModelFlags(host, flags, configRequest(flags)),
    noAltScreen: flags["no-alt-screen"] ?? false,
    input,
    opening,
  });
}
