// Reading and editing the configuration.

import { resolve } from "node:path";
import * as v from "valibot";
import { keyPathOf } from "../../config/request.ts";
import { isTable } from "../../config/table.ts";
import { UserError } from "../../host/errors.ts";
import { readTextIfPresent } from "../../host/files.ts";
import { userConfigFile } from "../../host/host.ts";
import { text } from "../../protocol/fields.ts";
import type { Json } from "../../protocol/history.ts";
import type { ConfigEdit } from "../../protocol/settings.ts";
import type { ClientHub } from "../hub.ts";
import { type Methods, method } from "../method.ts";
import { maybeText, Nothing } from "../shapes.ts";

const Edit = v.object({ keyPath: text, value: v.unknown(), mergeStrategy: v.picklist(["replace", "upsert"]) });
const Target = { filePath: maybeText, expectedVersion: maybeText };
export const Written = v.object({
  status: v.literal("ok"),
  version: text,
  filePath: text,
  overriddenMetadata: v.null(),
});

const versionOf = (path: string): string => `sha256:${Bun.SHA256.hash(readTextIfPresent(path) ?? "", "hex")}`;

/** An upsert of a table sets each of its keys, and leaves the others. */
function editsOf(keyPath: string[], value: unknown, isUpsert: boolean): ConfigEdit[] {
  if (!isUpsert || !isTable(value)) return [{ keyPath, value: value as Json }];
  return Object.entries(value).flatMap(([name, inner]) => editsOf([...keyPath, name], inner, true));
}

export async function write(
  hub: ClientHub,
  given: v.InferOutput<typeof Edit>[],
  target: { filePath?: string | null; expectedVersion?: string | null },
): Promise<v.InferOutput<typeof Written>> {
  const filePath = userConfigFile(hub.host.codexHome);
  if (resolve(target.filePath ?? filePath) !== filePath) throw new UserError(`Only ${filePath} can be edited.`);
  if (target.expectedVersion && target.expectedVersion !== versionOf(filePath)) {
    throw new UserError(`${filePath} has changed since it was read. Read it again.`);
  }
  const edits = given.flatMap((edit) => editsOf(keyPathOf(edit.keyPath), edit.value, edit.mergeStrategy === "upsert"));
  await hub.agent.request("config/batchWrite", { edits });
  return { status: "ok", version: versionOf(filePath), filePath, overriddenMetadata: null };
}

export const CONFIG_METHODS: Methods = {
  "config/read": method({
    params: v.object({ cwd: maybeText, includeLayers: v.nullish(v.boolean()) }),
    result: v.object({ config: v.looseObject({}), origins: Nothing, layers: v.nullable(v.array(v.unknown())) }),
    async run({ cwd, includeLayers }, { hub }) {
      const config = { cwd: cwd ?? undefined };
      const { merged, user } = await hub.agent.request("config/values", { config });
      const file = userConfigFile(hub.host.codexHome);
      const layers = [{ name: { type: "user", file }, version: versionOf(file), config: user }];
      return { config: merged, origins: {}, layers: includeLayers ? layers : null };
    },
  }),
  "config/value/write": method({
    params: v.object({ ...Edit.entries, ...Target }),
    result: Written,
    run: (params, { hub }) => write(hub, [params], params),
  }),
  "config/batchWrite": method({
    params: v.object({ edits: v.array(Edit), ...Target, reloadUserConfig: v.nullish(v.boolean()) }),
    result: Written,
    async run(params, { hub }) {
      const written = await write(hub, params.edits, params);
      if (params.reloadUserConfig)
        await Promise.all(
          hub.loaded.keys().map((threadId) => hub.agent.request("thread/settings/update", { threadId })),
        );
      return written;
    },
  }),
  "configRequirements/read": method({
    params: Nothing,
    result: v.object({ requirements: v.nullable(v.looseObject({})) }),
    async run(_, { hub }) {
      const { required } = await hub.agent.request("config/values", { config: {} });
      const requirements = required && {
        allowedApprovalPolicies: required.allowed_approval_policies,
        allowedApprovalsReviewers: required.allowed_approvals_reviewers,
        allowedSandboxModes: required.allowed_sandbox_modes,
        allowedWebSearchModes: required.allowed_web_search_modes,
      };
      return { requirements };
    },
  }),
  "collaborationMode/list": method({
    params: Nothing,
    result: v.object({
      data: v.array(v.object({ name: text, mode: text, model: maybeText, reasoning_effort: maybeText })),
    }),
    experimental: true,
    run: async () => ({
      data: [
        { name: "Plan", mode: "plan", model: null, reasoning_effort: "medium" },
        { name: "Default", mode: "default", model: null, reasoning_effort: null },
      ],
    }),
  }),
};
