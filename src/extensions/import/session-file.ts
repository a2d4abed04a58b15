// Reads one of Claude Code's session files. Its lines form a tree, since a rewind leaves its branch behind, and the
// conversation is the path to the last message.
import { statSync } from "node:fs";
import * as v from "valibot";
import { tooLarge } from "../../host/documents.ts";
import { UserError } from "../../host/errors.ts";
import { readJsonLines } from "../../host/json-lines.ts";
import { maybe } from "../../host/lenient.ts";

const MAX_SESSION_MB = 256;
/** Claude Code writes these into the user's messages itself. */
const NOT_TYPED =
  /^\s*(<(local-command-\w+|system-reminder|ide_\w+|bash-std\w+|task-notification)>|\[Request interrupted)/;

const text = maybe(v.string());
const flag = maybe(v.boolean());
const Part = v.object({ type: v.string(), text });
const Block = v.object({
  ...Part.entries,
  id: text,
  name: text,
  input: v.optional(v.unknown()),
  tool_use_id: text,
  content: maybe(v.union([v.string(), v.array(Part)])),
});
const Line = v.object({
  type: v.string(),
  uuid: text,
  parentUuid: v.fallback(v.nullish(v.string()), undefined),
  logicalParentUuid: text,
  isSidechain: flag,
  isMeta: flag,
  isCompactSummary: flag,
  isApiErrorMessage: flag,
  cwd: text,
  gitBranch: text,
  timestamp: maybe(v.pipe(v.string(), v.isoTimestamp())),
  customTitle: text,
  aiTitle: text,
  message: v.optional(v.object({ content: v.union([v.string(), v.array(Block)]) })),
});
type Line = v.InferOutput<typeof Line>;
type Block = v.InferOutput<typeof Block>;

export type SessionItem = { timestamp: string | undefined } & (
  | { type: "user" | "assistant" | "summary"; text: string }
  | { type: "tool"; name: string; input: unknown; output: string }
);

export interface Session {
  cwd: string;
  branch: string | undefined;
  title: string;
  items: SessionItem[];
  /** The numbers of the lines that could not be read. */
  damagedLines: number[];
}

function blocksOf({ message }: Line): Block[] {
  return typeof message?.content === "string" ? [{ type: "text", text: message.content }] : (message?.content ?? []);
}

/** A line whose parent was lost follows the line before it. */
function currentBranch(lines: Line[]): Line[] {
  const places = new Map(lines.map(({ uuid }, index) => [uuid, index]));
  const branch: Line[] = [];
  for (let index = lines.findLastIndex(({ message }) => message); index >= 0; ) {
    const line = lines[index] as Line;
    branch.push(line);
    const parent = line.logicalParentUuid ?? line.parentUuid;
    if (parent === null) break;
    const place = parent === undefined ? undefined : places.get(parent);
    index = place !== undefined && place < index ? place : index - 1;
  }
  return branch.reverse();
}

function typedText(block: Block): string {
  if (block.type === "image" || block.type === "document") return `[${block.type}]`;
  const given = block.type === "text" ? (block.text ?? "") : "";
  if (NOT_TYPED.test(given)) return "";
  if (!/^\s*<(command-|bash-input)/.test(given)) return given;
  const tag = (name: string) => new RegExp(`<${name}>([^]*?)</${name}>`).exec(given)?.[1] ?? "";
  return tag("bash-input") ? `!${tag("bash-input")}` : `${tag("command-name")} ${tag("command-args")}`.trim();
}

function itemsOf(line: Line, outputs: Map<string | undefined, Block["content"]>): SessionItem[] {
  const { type, timestamp } = line;
  if (line.isMeta || line.isApiErrorMessage) return [];
  if (type === "user") {
    const text = blocksOf(line).map(typedText).filter(Boolean).join("\n");
    return text.trim() ? [{ type: line.isCompactSummary ? "summary" : "user", text, timestamp }] : [];
  }
  return (type === "assistant" ? blocksOf(line) : []).flatMap((block): SessionItem | [] => {
    if (block.type === "text" && block.text?.trim()) return { type: "assistant", text: block.text, timestamp };
    if (block.type !== "tool_use" || !block.name) return [];
    const content = outputs.get(block.id) ?? "No result was recorded.";
    const whole =
      typeof content === "string" ? content : content.map((part) => part.text ?? `[${part.type}]`).join("\n");
    return { type: "tool", name: block.name, input: block.input, output: whole, timestamp };
  });
}

/** Returns undefined for a session in which the model never answered, such as one that only ran /login. */
export function readSession(path: string): Session | undefined {
  const stats = statSync(path);
  if (!stats.isFile()) throw new UserError(`Cannot read ${path}: it is not a regular file.`);
  if (stats.size > MAX_SESSION_MB * 2 ** 20) throw tooLarge(path, MAX_SESSION_MB);
  const damagedLines: number[] = [];
  const lines = readJsonLines(path, Line, (line) => damagedLines.push(line)).filter((line) => !line.isSidechain);
  // The results of parallel calls hang beside the branch, so they are looked for in the whole file.
  const results = lines.flatMap(blocksOf).filter(({ type }) => type === "tool_result");
  const outputs = new Map(results.map(({ tool_use_id, content }) => [tool_use_id, content ?? ""]));
  const items = currentBranch(lines).flatMap((line) => itemsOf(line, outputs));
  const origin = lines.find(({ cwd }) => cwd);
  const [prompt] = items.flatMap((item) => (item.type === "user" ? item.text : []));
  if (!origin?.cwd || !prompt || items.every(({ type }) => type === "user")) {
    if (damagedLines.length === 0) return undefined;
    throw new UserError(`${path} is left out: line ${damagedLines[0]} is damaged, and the rest is no conversation.`);
  }
  const named = (key: "customTitle" | "aiTitle") => lines.findLast((line) => line[key]?.trim())?.[key];
  const title = named("customTitle") ?? named("aiTitle") ?? prompt;
  return { cwd: origin.cwd, branch: origin.gitBranch || undefined, title, items, damagedLines };
}
