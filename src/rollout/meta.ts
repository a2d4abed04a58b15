// The first line of a rollout, which says where the thread began and who began it.
import * as v from "valibot";

/** The version rises when an older codEx could no longer read what this one writes. Codex's rollouts have none. */
export const FORMAT_VERSION = 1;

export const MetaSchema = v.object({
  id: v.pipe(v.string(), v.uuid()),
  timestamp: v.string(),
  cwd: v.string(),
  originator: v.optional(v.string()),
  cli_version: v.optional(v.string()),
  /** A string for a person's thread, an object for a sub-agent's. */
  source: v.optional(v.unknown()),
  thread_source: v.nullish(v.string()),
  model_provider: v.nullish(v.string()),
  /** Any mode but `enabled` keeps the thread out of memories. */
  memory_mode: v.nullish(v.string()),
  forked_from_id: v.nullish(v.string()),
  git: v.nullish(v.object({ branch: v.nullish(v.string()) })),
  history_mode: v.optional(v.string()),
  /** The part of another file with which the history starts. */
  history_base: v.nullish(v.object({ thread_id: v.string(), end_ordinal_exclusive: v.number() })),
  format_version: v.optional(v.number()),
});

export type Meta = v.InferOutput<typeof MetaSchema>;

export function originOf(meta: Meta): { originator?: string; threadSource?: string; cliVersion?: string } {
  return { originator: meta.originator, threadSource: meta.thread_source ?? undefined, cliVersion: meta.cli_version };
}

export function isPaginated(meta: Meta): boolean {
  return meta.history_mode === "paginated";
}

/** The `source` of a sub-agent's thread. Its `path` is like `/root/tests`. */
export function subAgentSource(parentId: string, path: string, role: string | undefined): object {
  const depth = path.split("/").length - 2;
  return { subagent: { thread_spawn: { parent_thread_id: parentId, depth, agent_path: path, agent_role: role } } };
}

export function isSubAgentSource(source: unknown): boolean {
  return v.is(v.object({ subagent: v.unknown() }), source);
}

const SpawnSource = v.object({ subagent: v.object({ thread_spawn: v.object({ parent_thread_id: v.string() }) }) });

export function parentIdOf(source: unknown): string | undefined {
  return v.is(SpawnSource, source) ? source.subagent.thread_spawn.parent_thread_id : undefined;
}
