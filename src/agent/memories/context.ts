// What a thread is told of the memories.
import { type MemoryPaths, memoryPaths } from "../../config/memories.ts";
import { readDocumentIfPresent } from "../../host/documents.ts";
import { messageOf } from "../../host/errors.ts";
import { makePrivateFolder } from "../../host/files.ts";
import { truncateMiddle } from "../../tools/truncate.ts";
import guidance from "../prompts/memories.md" with { type: "text" };

const SUMMARY_TOKENS = 2500;

export const readSummary = ({ summary }: MemoryPaths): string => readDocumentIfPresent(summary) ?? "";

/** This also makes the folder for notes, which must exist before the sandbox can open it. */
export function loadMemories(codexHome: string, warnings: string[]): string | undefined {
  const paths = memoryPaths(codexHome);
  try {
    makePrivateFolder(paths.notes);
  } catch (error) {
    warnings.push(`The model cannot add to its memories: ${messageOf(error)}`);
  }
  try {
    const summary = truncateMiddle(readSummary(paths).trim(), SUMMARY_TOKENS) || "There are no memories yet.";
    const filled = guidance.replace(/\{\{(root|notes)\}\}/g, (_, name: "root" | "notes") =>
      JSON.stringify(paths[name]),
    );
    return `${filled}\n<summary>\n${summary}\n</summary>`;
  } catch (error) {
    warnings.push(`This thread runs without memories. ${messageOf(error)}`);
    return undefined;
  }
}
