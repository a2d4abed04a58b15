// The hidden command that Code Mode starts as its child.
import { serveScripts } from "../tools/code-mode/serve.ts";
import { type Command, defineCommand } from "./command.ts";

const STDOUT = 1;

export const codeModeHost: Command = defineCommand({
  flags: {},
  async run() {
    await serveScripts(Bun.stdin.stream(), STDOUT);
    return 0;
  },
});
