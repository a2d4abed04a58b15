// Folds new summaries and notes into MEMORY.md and its summary. The model changes single sections, so whatever else
// Codex or the person has written there stays, byte for byte.
import { join, relative } from "node:path";
import * as v from "valibot";
import type { MemoryPaths } from "../../config/memories.ts";
import { decodeUtf8, readDocumentBytes, readStart } from "../../host/documents.ts";
import { UserError } from "../../host/errors.ts";
import { decodeText, listFolder, writeAtomically } from "../../host/files.ts";
import type { Secrets } from "../../host/secrets.ts";
import { estimateTokens, truncateMiddle } from "../../tools/truncate.ts";
import instructions from "../prompts/memory-consolidate.md" with { type: "text" };
import { objectSchema } from "../thread/side-request.ts";
import type { MemoryModel } from "./ask.ts";
import { readSummary } from "./context.ts";
import { redact } from "./redact.ts";

const MAX_SOURCE_BYTES = 64 * 1024;
/** Codex writes a summary afresh unless this is its first line. */
const SUMMARY_VERSION = "v1";

const string = { type: "string" };
const fields = { sections: { type: "array", items: objectSchema({ heading: string, text: string }) }, summary: string };
const trimmed = v.pipe(v.string(), v.trim());
const Reply = v.object({
  sections: v.array(v.object({ heading: v.pipe(trimmed, v.regex(/^.+$/)), text: trimmed })),
  summary: v.pipe(trimmed, v.nonEmpty()),
});

/** A summary of a thread, or a note. Its text is null once it has been deleted. */
export interface Source {
  path: string;
  text: string | null;
}

export const hashOf = (text: string): string => Bun.SHA256.hash(text, "hex").slice(0, 16);

/** Commands write the notes, so a link or a pipe among them must lead nowhere. */
function readPlainFile(path: string): string | undefined {
  try {
    const bytes = readStart(path, MAX_SOURCE_BYTES + 1, { followsLink: false });
    return bytes && bytes.length <= MAX_SOURCE_BYTES ? decodeText(bytes) : undefined;
  } catch {
    return undefined;
  }
}

/** The sources that differ from when they were `folded` in. A note that is tidied away is not taken back. */
export function changedSources(
  { root, notes, threadSummaries }: MemoryPaths,
  folded: Record<string, string>,
): Source[] {
  const present = [notes, threadSummaries].flatMap((folder) =>
    listFolder(folder).flatMap((name) => {
      const text = name.endsWith(".md") && name !== "instructions.md" && readPlainFile(join(folder, name));
      return text ? { path: relative(root, join(folder, name)), text } : [];
    }),
  );
  const paths = new Set(present.map(({ path }) => path));
  const deleted = Object.keys(folded).filter((path) => join(root, path, "..") === threadSummaries && !paths.has(path));
  return [
    ...deleted.map((path) => ({ path, text: null })),
    ...present.filter(({ path, text }) => folded[path] !== hashOf(text)),
  ];
}

/** Cuts before each top heading. A comment in a fenced block is no heading. */
function sectionsOf(handbook: string): string[] {
  const sections = [""];
  let isFenced = false;
  for (const line of handbook.split(/(?<=\n|\r(?!\n))/)) {
    if (line.trimStart().startsWith("```")) isFenced = !isFenced;
    if (!isFenced && line.startsWith("# ")) sections.push("");
    sections[sections.length - 1] += line;
  }
  return sections.filter(Boolean);
}

const headingOf = (section: string): string => /^# (.*)/.exec(section)?.[1]?.trim() ?? "";
const bodyOf = (section: string): string => section.replace(/^# .*/, "").trim();

/** As many of `items` as fit in `room` tokens, in their order. */
function fitting<T>(items: T[], room: number): T[] {
  return items.filter((item) => {
    const tokens = estimateTokens(JSON.stringify(item));
    if (tokens > room) return false;
    room -= tokens;
    return true;
  });
}

/** The sections that share the most words with the sources come first. */
function byRelevance(sections: string[], sources: Source[]): string[] {
  const wordsIn = (text: string) => new Set(text.toLowerCase().match(/[\p{L}\d-]{4,}/gu));
  const wanted = wordsIn(JSON.stringify(sources));
  const scored = sections.map((section) => ({ section, score: wordsIn(section).intersection(wanted).size }));
  return scored.sort((a, b) => b.score - a.score).map(({ section }) => section);
}

/** Returns the sources that were folded in, which are as many as fit in one request. */
export async function consolidate(
  paths: MemoryPaths,
  changed: Source[],
  model: MemoryModel,
  secrets: Secrets,
): Promise<Source[]> {
  // The sections that stay are written back as they are, with their line endings.
  const readHandbook = () => decodeUtf8(readDocumentBytes(paths.handbook) ?? Buffer.alloc(0), paths.handbook);
  const read = () => [readHandbook(), readSummary(paths)] as const;
  const [handbook, summary] = read();
  const sources = fitting(
    changed.map(({ path, text }) => ({ path, text: text && truncateMiddle(redact(text, secrets), model.room / 4) })),
    model.room / 2,
  );
  const sections = sectionsOf(handbook);
  const shown = new Set(fitting(byRelevance(sections, sources), model.room / 2));
  const listed = sections.map((each) => ({ heading: headingOf(each), text: shown.has(each) ? bodyOf(each) : null }));
  const material = JSON.stringify({ summary, sections: listed, sources });
  const reply = await model.ask({ instructions, fields, reply: Reply, text: material });
  if (!Bun.deepEquals(read(), [handbook, summary])) throw new UserError("The memories were edited in the meantime.");

  for (const { heading: given, text } of reply.sections) {
    const heading = redact(given.replace(/^# /, ""), secrets);
    const section = text && `# ${heading}\n\n${redact(text, secrets)}\n\n`;
    const index = sections.findIndex((each) => shown.has(each) && headingOf(each) === heading);
    if (index >= 0) sections[index] = section;
    else sections.push(section);
  }
  const lineEnded = sections.filter(Boolean).map((section) => (section.endsWith("\n") ? section : `${section}\n`));
  writeAtomically(paths.handbook, lineEnded.join(""));
  writeAtomically(paths.summary, `${SUMMARY_VERSION}\n${redact(reply.summary, secrets).replace(/^v1\r?\n/, "")}\n`);
  const taken = new Set(sources.map(({ path }) => path));
  return changed.filter(({ path }) => taken.has(path));
}
