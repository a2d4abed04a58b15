// The hidden command that Code Mode starts as its child.
import { STDOUT } from "../exec/stdio.ts";
import { serveScripts } from "../tools/code-mode/serve.ts";
import { type Command, defineCommand } from "./command.ts";

export const codeModeHost: Command = defineCommand({
  flags: {},
  async run() {
    await serveScripts(Bun.stdin.stream(), STDOUT);
    return 0;
  },
});
