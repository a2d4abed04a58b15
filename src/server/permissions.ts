// Permissions in Codex's shapes. An answer with a condition that codEx cannot keep grants nothing.
import * as v from "valibot";
import type { Answer, Permissions } from "../protocol/questions.ts";

const WriteEntry = v.object({
  access: v.literal("write"),
  path: v.object({ type: v.literal("path"), path: v.string() }),
});

export const Profile = v.object({
  fileSystem: v.nullish(v.object({ write: v.nullish(v.array(v.string())), entries: v.nullish(v.array(WriteEntry)) })),
  network: v.nullish(v.object({ enabled: v.nullish(v.boolean()) })),
});

export const Granted = v.object({
  permissions: Profile,
  scope: v.optional(v.picklist(["turn", "session"])),
  strictAutoReview: v.nullish(v.literal(false)),
});

export function profileOf({ write, network }: Permissions): v.InferOutput<typeof Profile> {
  const entries = write.map((path) => ({ access: "write", path: { type: "path", path } }) as const);
  return { fileSystem: write.length > 0 ? { write, entries } : null, network: network ? { enabled: true } : null };
}

export function readGranted(result: unknown): Answer {
  if (!v.is(Granted, result)) return { decision: "decline" };
  const { fileSystem, network } = result.permissions;
  const write = fileSystem?.entries?.map(({ path }) => path.path) ?? fileSystem?.write ?? [];
  const only = { write, network: network?.enabled === true };
  return { decision: result.scope === "session" ? "acceptForSession" : "accept", only };
}
