// The model's way to ask for a wider sandbox. Links are resolved first, so the person sees what would really open.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import * as v from "valibot";
import { UserError } from "../host/errors.ts";
import { resolveLinks } from "../host/paths.ts";
import type { Permissions } from "../protocol/questions.ts";
import { jsonResult } from "./outcome.ts";
import { type CallContext, described, jsonTool, type Tool } from "./tool.ts";

const Paths = described(v.array(v.string()), "Files or folders that exist: absolute, or from the working folder.");

/** Resolves to the part of `wanted` that commands now have. */
export type RequestPermissions = (
  wanted: Permissions,
  reason: string,
  context: CallContext,
) => Promise<Permissions & { scope: "turn" | "session" }>;

export const requestPermissionsTool = (cwd: string, request: RequestPermissions): Tool =>
  jsonTool({
    name: "request_permissions",
    description:
      "Asks the user to let later commands and patches write to more paths or use the network, inside the sandbox. " +
      "Ask for the least that will do. The result says what you have, and whether for this turn or the session.",
    runsAlone: true,
    parameters: {
      permissions: v.object({
        file_system: v.optional(v.object({ write: v.optional(Paths) })),
        network: v.optional(v.object({ enabled: v.optional(v.boolean()) })),
      }),
      reason: v.optional(described(v.string(), "One short sentence for the user.")),
    },
    async run({ permissions, reason = "" }, context) {
      const paths = (permissions.file_system?.write ?? []).map((path) => resolve(cwd, path));
      const missing = paths.find((path) => !existsSync(path));
      if (missing) throw new UserError(`${missing} does not exist. Ask for the folder that it would be made in.`);
      const wanted = { write: [...new Set(paths.map(resolveLinks))], network: permissions.network?.enabled === true };
      if (paths.length === 0 && !wanted.network) {
        throw new UserError("Ask for file_system.write or network.enabled. Reading cannot be widened.");
      }
      const { write, network, scope } = await request(wanted, reason, context);
      const given = { network: network ? { enabled: true } : null, file_system: write.length > 0 ? { write } : null };
      return jsonResult({ permissions: given, scope });
    },
  });
