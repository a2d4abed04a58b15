// `codex rewind`: the table of its commands.
import { defineCommand, type Subcommand } from "../command.ts";
import { rewindFlags } from "./shared.ts";

const points = (name: keyof typeof import("./points.ts"), description: string): Subcommand => ({
  description,
  load: async () => (await import("./points.ts"))[name],
});
const maintenance = (name: keyof typeof import("./maintenance.ts"), description: string): Subcommand => ({
  description,
  load: async () => (await import("./maintenance.ts"))[name],
});

export const rewind = defineCommand({
  flags: rewindFlags,
  subcommands: {
    list: points("list", "List the points that you can go back to"),
    diff: points("diff", "Show what restoring a point would change"),
    restore: points("restore", "Go back to a point"),
    undo: points("undo", "Take back the last restore"),
    export: points("exportTo", "Write a point's files to a new folder"),
    snapshot: maintenance("snapshot", "Make a point by hand"),
    verify: maintenance("verify", "Check every stored object"),
    gc: maintenance("gc", "Prune, and show the disk space in use"),
  },
  run: async (invocation) => (await import("./interactive.ts")).chooseAndRewind(invocation),
});
