// `codex archive`, `unarchive` and `delete`. Names can repeat, so only an id deletes a thread unasked.

import * as v from "valibot";
import { isTerminal, STDIN, STDOUT } from "../exec/stdio.ts";
import { UserError } from "../host/errors.ts";
import { printable } from "../host/printable.ts";
import type { ThreadSummary } from "../protocol/threads.ts";
import { type Command, defineCommand } from "./command.ts";
import { print, printWarning } from "./output.ts";
import { withAgent } from "./remote.ts";
import { remoteFlags, threadFlags } from "./shared-flags.ts";
import { THREAD } from "./stored-thread.ts";

export function archiveCommand(how: "archive" | "unarchive"): Command {
  return defineCommand({
    flags: { ...remoteFlags, ...threadFlags },
    operands: [{ ...THREAD, required: true }],
    run: ({ host, flags, operands: [idOrName = ""] }) =>
      withAgent(host, flags, async (agent) => {
        const { id } = await agent.request("thread/read", { thread: { idOrName } });
        const { warnings } = await agent.request(`thread/${how}`, { threadId: id });
        for (const warning of warnings) printWarning(warning);
        print(`${how === "archive" ? "Archived" : "Unarchived"} thread ${id}.`);
        return 0;
      }),
  });
}

async function isConfirmed({ id, name, preview }: ThreadSummary): Promise<boolean> {
  if (!isTerminal(STDIN) || !isTerminal(STDOUT)) {
    throw new UserError(`There is no terminal to ask in. To delete it for good, run: codex delete --force ${id}`);
  }
  const { confirm } = await import("@clack/prompts");
  const message = printable(`Delete "${name ?? preview.slice(0, 60)}" (${id}) and its rewind points for good?`);
  return (await confirm({ message, initialValue: false })) === true;
}

export const remove = defineCommand({
  flags: {
    force: { type: "boolean", description: "Do not ask; needs the thread's id" },
    ...remoteFlags,
    ...threadFlags,
  },
  operands: [{ ...THREAD, required: true }],
  run: ({ host, flags, operands: [idOrName = ""] }) =>
    withAgent(host, flags, async (agent) => {
      // An id needs no rollout, so a second run can clear a database that was locked during the first.
      let threadId = idOrName.toLowerCase();
      if (!flags.force || !v.is(v.pipe(v.string(), v.uuid()), threadId)) {
        const thread = await agent.request("thread/read", { thread: { idOrName } });
        if (flags.force) {
          throw new UserError(`--force takes an id, not a name. The latest thread with that name is ${thread.id}.`);
        }
        if (!(await isConfirmed(thread))) return 1;
        threadId = thread.id;
      }
      const { warnings } = await agent.request("thread/delete", { threadId });
      for (const warning of warnings) printWarning(warning);
      print(`Deleted thread ${threadId}.`);
      return 0;
    }),
});
