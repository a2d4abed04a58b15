// `codex agents`: the chat, opened on the list of a server's threads.

import { isTerminal, STDIN, STDOUT } from "../exec/stdio.ts";
import { UserError } from "../host/errors.ts";
import { controlDaemon } from "../server/daemon/control.ts";
import { chat } from "./chat.ts";
import { defineCommand, UsageError } from "./command.ts";
import { printStderr } from "./output.ts";
import { chatFlags } from "./shared-flags.ts";

export const agents = defineCommand({
  flags: chatFlags,
  async run({ host, flags }) {
    if (flags["no-daemon"])
      throw new UsageError("codex agents shows a server's threads, so --no-daemon cannot be used.");
    if (!isTerminal(STDIN) || !isTerminal(STDOUT)) throw new UserError("codex agents needs a terminal.");
    if (flags.remote === undefined && (await controlDaemon(host, "start")).status === "started") {
      printStderr("Started the daemon. To stop it, run: codex app-server daemon stop");
    }
    return chat(host, { remote: "unix://", ...flags }, undefined, { how: "overview" });
  },
});
