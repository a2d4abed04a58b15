// Where an import reads and writes: the user's own setup, or one project. A project's links never lead it elsewhere.
import { dirname, join } from "node:path";
import type { Layer } from "../../config/layer.ts";
import { isTable, type Table } from "../../config/table.ts";
import { readDocumentIfPresent } from "../../host/documents.ts";
import { UserError } from "../../host/errors.ts";
import { findRepository } from "../../host/git.ts";
import type { Host } from "../../host/host.ts";
import { parseJsonDocument } from "../../host/json-documents.ts";
import { isInside, resolveLinks } from "../../host/paths.ts";
import type { ImportEntry } from "../../protocol/import.ts";

/** `.claude.json` also holds caches and old prompts, and can grow far larger than a file that a person writes. */
const MAX_JSON_MB = 100;

export interface Scope {
  host: Host;
  /** The root of the project, or null for the user's own setup. */
  root: string | null;
  claudeFolder: string;
  codexFolder: string;
  skillsFolder: string;
  /** What is left out, and why. */
  warnings: string[];
}

/** An entry of the preview, and the function that imports it. */
export interface Step extends Omit<ImportEntry, "itemType" | "cwd"> {
  apply(): void | Promise<void>;
}

export function scopeOf(host: Host, root: string | null, warnings: string[]): Scope {
  return {
    host,
    root,
    claudeFolder: root ? join(root, ".claude") : host.env.CLAUDE_CONFIG_DIR || join(host.home, ".claude"),
    codexFolder: root ? join(root, ".codex") : host.codexHome,
    skillsFolder: join(root ?? host.home, ".agents", "skills"),
    warnings,
  };
}

/** The file in which Claude Code keeps the user's MCP servers, and those that the user has added to each project. */
export const claudeStateFile = ({ env, home }: Host): string => join(env.CLAUDE_CONFIG_DIR || home, ".claude.json");

/** Returns `path`. It throws if the path is a project's, and a link leads it out of that project. */
export function within({ root }: Scope, path: string): string {
  if (root && !isInside(resolveLinks(path), root)) throw new UserError(`${path} links outside the project.`);
  return path;
}

/** A user's own file can be committed too, if it lies in a repository of dotfiles. */
export function mayBeCommitted({ root }: Scope, target: string): boolean {
  return root !== null || findRepository(resolveLinks(target)) !== undefined;
}

/** A missing or blank file counts as an empty object. */
export function readJsonObject(path: string): Table {
  const value = parseJsonDocument(readDocumentIfPresent(path, { maxMb: MAX_JSON_MB })?.trimEnd() || "{}", path);
  if (!isTable(value)) throw new UserError(`${path} must hold a JSON object.`);
  return value;
}

export function jsonLayer(path: string, defaults: Table = {}): Layer {
  return { source: path, folder: dirname(path), values: { ...defaults, ...readJsonObject(path) } };
}
