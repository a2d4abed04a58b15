// The codec of each transcript item, in Codex's spelling. Loading a stored item gives back the item that was reported.
import { fileURLToPath, pathToFileURL } from "node:url";
import * as v from "valibot";
import { maybe } from "../host/lenient.ts";
import type { Json, JsonObject } from "../protocol/history.ts";
import type { FileChange, ThreadItem, UserInput } from "../protocol/items.ts";
import { type Codec, codec, verbatim } from "./codec.ts";

type ItemOf<Type extends ThreadItem["type"]> = Extract<ThreadItem, { type: Type }>;
type Fields<Type extends ThreadItem["type"]> = Omit<ItemOf<Type>, "type" | "id">;

const text = v.string();
const texts = v.nullish(v.array(text), []);
const status = v.pipe(
  v.unknown(),
  v.transform((stored) => (stored === "failed" || stored === "declined" ? stored : "completed")),
);
const json = v.custom<JsonObject>((value) => typeof value === "object" && value !== null);
const questions = maybe(v.array(v.object({ title: text, options: maybe(v.array(text)) })));

/** Codex stores a generated image as an item of the type `Extension`, with this kind. */
const IMAGE_GENERATION = "image_gen.generation";

const storePath = (path: string): string => pathToFileURL(path).href;

function loadPath(stored: string): string {
  try {
    return stored.startsWith("file:///") ? fileURLToPath(stored) : stored;
  } catch {
    // A URL that is damaged, or is from another system, is still good enough to show.
    return stored;
  }
}

const duration = v.nullish(v.object({ secs: v.number(), nanos: v.number() }));
type Duration = v.InferOutput<typeof duration>;

const loadDuration = (stored: Duration): number | null =>
  stored ? stored.secs * 1000 + Math.round(stored.nanos / 1e6) : null;
const storeDuration = (ms: number | null): Duration =>
  ms === null ? null : { secs: Math.floor(ms / 1000), nanos: (ms % 1000) * 1e6 };

const StoredInput = v.object({ type: text, text: maybe(text), image_url: maybe(text), path: maybe(text) });
type StoredInput = v.InferOutput<typeof StoredInput>;

function loadInput({ type, text, image_url: url, path }: StoredInput): UserInput[] {
  if (text !== undefined) return [{ type: "text", text }];
  if (url !== undefined) return [{ type: "image", url }];
  return type === "local_image" && path ? [{ type: "localImage", path }] : [];
}

function storeInput(input: UserInput): StoredInput & { text_elements?: [] } {
  if (input.type === "text") return { ...input, text_elements: [] };
  return input.type === "image" ? { type: "image", image_url: input.url } : { type: "local_image", path: input.path };
}

const StoredChange = v.variant("type", [
  v.object({ type: v.picklist(["add", "delete"]), content: text }),
  v.object({ type: v.literal("update"), unified_diff: text, move_path: v.nullish(text, null) }),
]);
type StoredChange = [path: string, v.InferOutput<typeof StoredChange>];

function loadChange([path, change]: StoredChange): FileChange {
  if (change.type !== "update") return { path, kind: { type: change.type }, diff: change.content };
  return { path, kind: { type: "update", move_path: change.move_path }, diff: change.unified_diff };
}

function storeChange({ path, kind, diff }: FileChange): StoredChange {
  return [path, kind.type === "update" ? { ...kind, unified_diff: diff } : { ...kind, content: diff }];
}

const StoredChanges = v.record(text, StoredChange);
type StoredChanges = v.InferOutput<typeof StoredChanges>;

const loadChanges = (stored: StoredChanges): FileChange[] => Object.entries(stored).map(loadChange);
const storeChanges = (changes: FileChange[]): StoredChanges => Object.fromEntries(changes.map(storeChange));

/** Every stored item also has its `id`, and its `type` with a capital letter. */
const ITEMS: { [Type in ThreadItem["type"]]: Codec<Fields<Type>> } = {
  userMessage: codec(
    v.object({ content: v.array(StoredInput) }),
    ({ content }) => ({ content: content.flatMap(loadInput) }),
    ({ content }) => ({ content: content.map(storeInput) }),
  ),
  agentMessage: codec(
    v.object({ content: v.array(v.object({ text })), phase: maybe(text), questions }),
    ({ content, ...rest }) => ({ text: content.map((part) => part.text).join(""), ...rest }),
    ({ text, ...rest }) => ({ content: [{ type: "Text", text }], ...rest }),
  ),
  reasoning: codec(
    v.object({ summary_text: texts, raw_content: texts }),
    (stored) => ({ summary: stored.summary_text, content: stored.raw_content }),
    (item) => ({ summary_text: item.summary, raw_content: item.content }),
  ),
  commandExecution: codec(
    v.object({
      command: v.array(text),
      cwd: text,
      process_id: maybe(text),
      source: v.nullish(text),
      status,
      aggregated_output: v.nullish(text, ""),
      exit_code: v.nullish(v.number(), null),
      duration,
      changes: maybe(StoredChanges),
    }),
    (stored): Fields<"commandExecution"> => ({
      argv: stored.command,
      cwd: loadPath(stored.cwd),
      processId: stored.process_id,
      source: stored.source === "user_shell" ? "userShell" : undefined,
      status: stored.status,
      aggregatedOutput: stored.aggregated_output,
      exitCode: stored.exit_code,
      durationMs: loadDuration(stored.duration),
      changes: stored.changes && loadChanges(stored.changes),
    }),
    (item) => ({
      command: item.argv,
      cwd: storePath(item.cwd),
      process_id: item.processId,
      parsed_cmd: [{ type: "unknown", cmd: item.argv.at(-1) }],
      source: item.source === "userShell" ? "user_shell" : "unified_exec_startup",
      status: item.status,
      aggregated_output: item.aggregatedOutput,
      exit_code: item.exitCode,
      duration: storeDuration(item.durationMs),
      changes: item.changes && storeChanges(item.changes),
    }),
  ),
  mcpToolCall: codec(
    v.object({
      server: text,
      tool: text,
      arguments: v.fallback(json, {}),
      status,
      result: v.nullish(
        v.object({ content: v.array(json), structuredContent: v.optional(v.custom<Json>(() => true)) }),
        null,
      ),
      error: v.nullish(v.object({ message: text }), null),
      duration,
      changes: maybe(StoredChanges),
    }),
    ({ duration, status, changes, ...rest }): Fields<"mcpToolCall"> => ({
      ...rest,
      status: status === "completed" ? status : "failed",
      durationMs: loadDuration(duration),
      changes: changes && loadChanges(changes),
    }),
    ({ durationMs, changes, ...rest }) => ({
      ...rest,
      duration: storeDuration(durationMs),
      changes: changes && storeChanges(changes),
    }),
  ),
  fileChange: codec(
    v.object({ changes: StoredChanges, status }),
    ({ changes, status }): Fields<"fileChange"> => ({ changes: loadChanges(changes), status }),
    ({ changes, status }) => ({ changes: storeChanges(changes), status }),
  ),
  subAgentActivity: codec(
    v.object({
      kind: v.picklist(["started", "interacted", "interrupted", "completed"]),
      agent_thread_id: text,
      agent_path: text,
    }),
    (stored) => ({ kind: stored.kind, agentThreadId: stored.agent_thread_id, agentPath: stored.agent_path }),
    (item) => ({ kind: item.kind, agent_thread_id: item.agentThreadId, agent_path: item.agentPath }),
  ),
  functionCallOutput: verbatim({
    name: text,
    namespace: v.nullish(text),
    output: v.union([
      text,
      v.array(
        v.variant("type", [
          v.object({ type: v.literal("input_text"), text }),
          v.object({ type: v.literal("input_image"), image_url: text }),
        ]),
      ),
    ]),
  }),
  imageView: codec(
    v.object({ path: text }),
    ({ path }) => ({ path: loadPath(path) }),
    ({ path }) => ({ path: storePath(path) }),
  ),
  imageGeneration: codec(
    v.object({
      kind: v.literal(IMAGE_GENERATION),
      status: text,
      revisedPrompt: v.nullish(text, null),
      result: v.nullish(text, ""),
      savedPath: maybe(text),
    }),
    ({ kind: _, status, ...rest }): Fields<"imageGeneration"> => ({
      status: status === "completed" ? status : "failed",
      ...rest,
    }),
    (item) => ({ kind: IMAGE_GENERATION, ...item }) as const,
  ),
  webSearch: codec(
    v.object({ query: text }),
    ({ query }) => ({ query }),
    ({ query }) => ({ query, action: { type: "search", query } }),
  ),
  contextCompaction: verbatim({}),
};

const storedType = (type: string): string =>
  type === "imageGeneration" ? "Extension" : type.charAt(0).toUpperCase() + type.slice(1);
const TYPES = new Map(Object.keys(ITEMS).map((type) => [storedType(type), type as ThreadItem["type"]]));

export const StoredItem = v.looseObject({ type: text, id: text });

/** Returns undefined for an item that is damaged, or of a kind that codEx does not show. */
export function loadItem(stored: v.InferOutput<typeof StoredItem>): ThreadItem | undefined {
  const type = TYPES.get(stored.type);
  const fields = type && ITEMS[type].load(stored);
  return fields && ({ type, id: stored.id, ...fields } as ThreadItem);
}

export function storeItem({ type, id, ...fields }: ThreadItem): v.InferOutput<typeof StoredItem> {
  const itemCodec: Codec<object> = ITEMS[type];
  return { type: storedType(type), id, ...itemCodec.store(fields) };
}

/** A message as a plain rollout holds it. Codex and earlier releases of codEx store no id there. */
type PlainMessage<Type extends ThreadItem["type"]> = Fields<Type> & { id?: string };

export const plainAgentMessage: Codec<PlainMessage<"agentMessage">> = codec(
  v.object({ item_id: maybe(text), message: text, phase: maybe(text), questions }),
  ({ item_id, message, ...rest }): PlainMessage<"agentMessage"> => ({ id: item_id, text: message, ...rest }),
  ({ id, text, phase, questions }) => ({ item_id: id, message: text, phase, questions }),
);

/** Codex keeps the text and each kind of image apart. `parts` gives their order, and holds no second copy of an image. */
export const plainUserMessage: Codec<PlainMessage<"userMessage">> = codec(
  v.object({
    item_id: maybe(text),
    message: text,
    images: texts,
    local_images: texts,
    parts: maybe(v.array(StoredInput)),
  }),
  ({ item_id, message, images, local_images, parts }): PlainMessage<"userMessage"> => {
    const urls = images.map((url): UserInput => ({ type: "image", url })).values();
    const paths = local_images.map((path): UserInput => ({ type: "localImage", path })).values();
    const ordered = parts?.flatMap(({ type, text }): UserInput | [] =>
      text === undefined ? ((type === "image" ? urls : paths).next().value ?? []) : { type: "text", text },
    );
    return { id: item_id, content: ordered ?? [...urls, ...paths, { type: "text", text: message }] };
  },
  ({ id, content }) => ({
    item_id: id,
    message: content.flatMap((input) => (input.type === "text" ? input.text : [])).join("\n"),
    images: content.flatMap((input) => (input.type === "image" ? input.url : [])),
    local_images: content.flatMap((input) => (input.type === "localImage" ? input.path : [])),
    parts:
      content.length === 1 && content[0]?.type === "text"
        ? undefined
        : content.map((input) => (input.type === "text" ? input : { type: storeInput(input).type })),
  }),
);
