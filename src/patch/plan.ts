// Works out all that a patch would do, and does none of it. Each section sees the files as the earlier ones left them.
import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, sep } from "node:path";
import { UserError } from "../host/errors.ts";
import { ancestors, pathKey, resolveFolder, resolveLinks } from "../host/paths.ts";
import type { FileChange } from "../protocol/items.ts";
import { diffOfBytes } from "./diff.ts";
import { applyHunks } from "./edit.ts";
import { atPath, type FileEntry, type PathState, readEntry } from "./entry.ts";
import { HeldFolders } from "./folders.ts";
import { MOST_FAILURES } from "./locate.ts";
import type { Patch, Section } from "./parse.ts";

/** The net effect on one real path. */
export interface Step {
  path: string;
  before: PathState | undefined;
  after: PathState | undefined;
  movedFrom?: Step;
}

export interface PatchPlan {
  /** The changes name real paths, so that a person approves what will really change. */
  changes: FileChange[];
  /** Every real path that would be written, created or removed. */
  writes: string[];
  /** A line for each section: `A path`, `M path` or `D path`. Then a line for each hunk whose place was a guess. */
  summary: string;
  steps: Step[];
  /** The folders to create, parents first. */
  newFolders: string[];
}

function fileFolderClash(path: string): UserError {
  return new UserError(`${path} cannot be both a file and a folder in one patch.`);
}

/** The files as they would be after the sections so far. */
class PlannedFiles {
  /** The steps, by the key of their path. */
  readonly steps = new Map<string, Step>();
  readonly notes: string[] = [];

  constructor(
    private readonly cwd: string,
    private readonly read: (realPath: string) => PathState | undefined,
  ) {}

  /** Returns the section's line of the summary. */
  take(section: Section): string {
    if (section.type === "add") {
      const step = this.target(section.path);
      this.write(step, { type: "file", bytes: Buffer.from(section.lines.map((line) => `${line}\n`).join("")) });
      return `${step.before ? "M" : "A"} ${section.path}`;
    }
    if (section.type === "delete") {
      this.remove(section.path);
      return `D ${section.path}`;
    }
    const source = this.target(section.path);
    if (source.after?.type !== "file") throw new UserError('there is no such file. "*** Add File:" creates one.');
    const { bytes, guesses } = applyHunks(source.after.bytes, section.hunks);
    const edited = { ...source.after, bytes };
    const { moveTo = section.path } = section;
    this.notes.push(...guesses.map((guess) => `Check ${moveTo}: ${guess}`));
    const from = basename(section.path);
    const to = basename(moveTo);
    const destination = this.target(moveTo);
    if (destination === source && from !== to && pathKey(from) === pathKey(to)) {
      throw new UserError("a patch cannot change only the case of a name. Rename it with a command.");
    }
    this.write(destination, edited);
    if (destination !== source) {
      const removed = this.remove(section.path);
      destination.movedFrom = removed.movedFrom ?? removed;
    }
    return `M ${moveTo}`;
  }

  /** The real path of the name itself, even if it is a link. A `..` after a link means what it does to a shell. */
  private nameOf(path: string): string {
    const absolute = isAbsolute(path) ? path : this.cwd + sep + path;
    const taken = ancestors(dirname(absolute)).find((each) => this.steps.has(pathKey(each)));
    if (taken) throw fileFolderClash(taken);
    return resolveFolder(absolute);
  }

  private step(path: string): Step {
    return this.steps.getOrInsertComputed(pathKey(path), () => {
      const before = this.read(path);
      return { path, before, after: before };
    });
  }

  /** Follows a link, unless the patch has removed it. */
  private target(path: string): Step {
    const name = this.nameOf(path);
    return this.step(this.steps.has(pathKey(name)) ? name : resolveLinks(name));
  }

  private write(step: Step, file: FileEntry): void {
    step.after = step.before?.type === "file" ? { ...step.before, bytes: file.bytes } : file;
  }

  private remove(path: string): Step {
    const step = this.step(this.nameOf(path));
    if (!step.after) throw new UserError("there is no such file.");
    step.after = undefined;
    return step;
  }
}

function bytesOf(entry: PathState | undefined): Buffer {
  if (entry?.type === "file") return entry.bytes;
  return Buffer.from(entry ? `(link to ${entry.target})\n` : "");
}

/** A move onto an existing file is a deletion and an edit, so that what it overwrites is shown. */
function changesOf(steps: Step[]): FileChange[] {
  const moves = new Map<Step, Step>();
  for (const step of steps) {
    if (!step.before && step.movedFrom?.before && !step.movedFrom.after) moves.set(step.movedFrom, step);
  }
  const destinations = new Set(moves.values());
  return steps
    .filter((step) => !destinations.has(step))
    .map((step): FileChange => {
      const { path, before } = step;
      const moved = moves.get(step);
      const { after } = moved ?? step;
      if (!before) return { path, kind: { type: "add" }, diff: bytesOf(after).toString() };
      if (!after) return { path, kind: { type: "delete" }, diff: bytesOf(before).toString() };
      const diff = diffOfBytes(bytesOf(before), bytesOf(after));
      return { path, kind: { type: "update", move_path: moved?.path ?? null }, diff };
    });
}

/** Goes on after a section fails, so that the model can mend all of them at once. */
function takeAll(planned: PlannedFiles, patch: Patch): string[] {
  const summary: string[] = [];
  const failures: string[] = [];
  const failedPaths = new Set<string>();
  for (const section of patch) {
    const paths = section.type === "update" && section.moveTo ? [section.path, section.moveTo] : [section.path];
    if (paths.some((path) => failedPaths.has(path))) continue;
    try {
      summary.push(atPath(paths.join(" -> "), () => planned.take(section)));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      for (const path of paths) failedPaths.add(path);
      if (failures.push(error.message) === MOST_FAILURES) break;
    }
  }
  if (failures.length > 0) throw new UserError([...failures, "No file was changed."].join("\n\n"));
  return summary;
}

export function planPatch(patch: Patch, cwd: string, canRead: (realPath: string) => boolean): PatchPlan {
  using folders = new HeldFolders();
  const planned = new PlannedFiles(cwd, (path) => {
    if (!canRead(path)) throw new UserError(`the sandbox denies access to ${path}.`);
    return readEntry(folders, path);
  });
  const summary = [...new Set(takeAll(planned, patch)), ...planned.notes].join("\n");

  // A file that was only read through a link, or was added and deleted again, is left alone.
  const steps = [...planned.steps.values()].filter(({ before, after }) => before !== after);
  const parents = steps.flatMap(({ path, before }) => (before ? [] : ancestors(dirname(path)).reverse()));
  const newFolders = [...new Set(parents)].filter((folder) => !existsSync(folder));
  const clash = newFolders.find((folder) => planned.steps.get(pathKey(folder))?.after);
  if (clash) throw fileFolderClash(clash);
  const writes = [...newFolders, ...steps.map(({ path }) => path)];
  return { changes: changesOf(steps), writes, summary, steps, newFolders };
}
