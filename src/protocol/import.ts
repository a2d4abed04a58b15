// What can be imported from Claude Code, and what became of it.
import * as v from "valibot";
import { integer, text, texts } from "./fields.ts";

/** The names are Codex's. codEx finds no `PLUGINS` and no `MEMORY`, but a client may name them. */
export type ImportKind = v.InferOutput<typeof ImportKind>;
export const ImportKind = v.picklist([
  "AGENTS_MD",
  "CONFIG",
  "SKILLS",
  "PLUGINS",
  "MCP_SERVER_CONFIG",
  "SUBAGENTS",
  "HOOKS",
  "COMMANDS",
  "MEMORY",
  "SESSIONS",
]);

/** `cwd` is the root of a project, or null for the user's own setup. */
const Group = { itemType: ImportKind, cwd: v.nullable(text) };

/** One file, variable, server, hook event or session. It holds no variable's value, since any could be a secret. */
export type ImportEntry = v.InferOutput<typeof ImportEntry>;
export const ImportEntry = v.object({
  ...Group,
  name: text,
  source: text,
  /** A path, or the id of a session's thread. */
  target: text,
  /** What an MCP server runs or contacts, without anything that looks like a secret. */
  address: v.optional(text),
  session: v.optional(v.object({ cwd: text, title: text })),
});

const limit = v.nullish(v.pipe(integer, v.minValue(0)));

export type ImportSearch = v.InferOutput<typeof ImportSearch>;
export const ImportSearch = v.object({
  includeHome: v.nullish(v.boolean()),
  cwds: v.nullish(texts),
  maxSessionAgeDays: limit,
  maxSessions: limit,
});

/** A warning names something that is left out, and why. */
export type ImportPreview = v.InferOutput<typeof ImportPreview>;
export const ImportPreview = v.object({ entries: v.array(ImportEntry), warnings: texts });

/** Without `names`, the whole group is chosen. */
export type ImportChoice = v.InferOutput<typeof ImportChoice>;
export const ImportChoice = v.object({ ...Group, names: v.optional(texts) });

export type ImportOutcome = v.InferOutput<typeof ImportOutcome>;
export const ImportOutcome = v.object({
  imported: v.array(ImportEntry),
  failures: v.array(v.object({ ...Group, source: v.nullable(text), message: text })),
});

const maybeText = v.nullish(text);
const Imported = { itemType: text, cwd: maybeText, source: maybeText };

export type ImportRecord = v.InferOutput<typeof ImportRecord>;
export const ImportRecord = v.object({
  importId: text,
  providerId: v.nullable(text),
  completedAtMs: v.number(),
  successes: v.array(v.object({ ...Imported, target: maybeText, title: maybeText })),
  failures: v.array(
    v.object({ ...Imported, message: text, failureStage: text, errorType: maybeText, subErrorType: maybeText }),
  ),
});
