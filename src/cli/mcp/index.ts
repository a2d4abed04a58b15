// `codex mcp`: the table of its commands.
import { type Command, defineCommand } from "../command.ts";
import { configFlags } from "../shared-flags.ts";

const editing = () => import("./editing.ts");
const listing = () => import("./listing.ts");
const signInCommands = () => import("./sign-in.ts");

export const mcp: Command = defineCommand({
  flags: configFlags,
  subcommands: {
    list: { description: "List the servers", load: async () => (await listing()).list },
    get: { description: "Show one server's settings", load: async () => (await listing()).get },
    add: { description: "Add a server to config.toml", load: async () => (await editing()).add },
    remove: { description: "Remove a server from config.toml", load: async () => (await editing()).remove },
    login: { description: "Sign in to a server", load: async () => (await signInCommands()).login },
    logout: { description: "Remove the sign-in to a server", load: async () => (await signInCommands()).logout },
  },
});
