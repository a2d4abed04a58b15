// What the `apply_patch` on a command's PATH runs, for a patch in the middle of a longer script. It is a child of that
// script, so the sandbox confines it like any other program.

import { readStdin, STDOUT, write } from "../exec/stdio.ts";
import { decodeUtf8 } from "../host/documents.ts";
import { applyPlan } from "../patch/apply.ts";
import { parsePatch, respell } from "../patch/parse.ts";
import { planPatch } from "../patch/plan.ts";
import { callingShell, pathAsSeenBy } from "../shell/platform.ts";
import { defineCommand } from "./command.ts";

export const applyPatch = defineCommand({
  flags: {},
  operands: [{ name: "patch", description: "The patch; read from stdin if it is absent" }],
  async run({ host, operands: [given] }) {
    const patch = parsePatch(given ?? decodeUtf8(await readStdin("Waiting for the patch on stdin..."), "The patch"));
    const shell = callingShell(host);
    const plan = planPatch(
      respell(patch, (path) => pathAsSeenBy(shell, path, [host.cwd])),
      host.cwd,
      () => true,
    );
    write(STDOUT, applyPlan(plan));
    return 0;
  },
});
