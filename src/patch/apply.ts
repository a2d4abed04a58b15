// Carries out a plan: every file or none. New content is written beside its place and renamed into it, so a kill or a
// full disk leaves no file half written, and a write does not reach a file's other hard links. Only a file that cannot
// be replaced, such as a mount point, is written in place.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, UserError } from "../host/errors.ts";
import { forbidsReplacing, overwrite } from "../host/overwrite.ts";
import { atPath, createEntry, type PathState, prepareEntry, readEntry } from "./entry.ts";
import { HeldFolders } from "./folders.ts";
import type { PatchPlan, Step } from "./plan.ts";

/** Each file that has no name yet holds a descriptor, and a process has only so many. */
const MAX_UNNAMED_FILES = 500;

/** Work that can be taken back until it is complete. */
class Transaction implements Disposable {
  private readonly folders = new HeldFolders();
  private readonly undo: (() => void)[] = [];
  private readonly unnamed = new DisposableStack();
  private readonly writtenInPlace = new Set<string>();
  private stagedFiles = 0;
  /** What the model must know about the files' other hard links. */
  readonly notes: string[] = [];

  createFolder(path: string): void {
    if (this.folders.create(path)) this.undo.push(() => atPath(path, () => this.folders.remove(path)));
  }

  /** Does the slow and fallible part of putting `entry` at `path`, and returns the rest. */
  stage(path: string, entry: PathState | undefined): () => void {
    const place = this.folders.reach(path);
    if (!entry) return () => fs.unlinkSync(place);
    const staged = join(dirname(place), `.codex-${crypto.randomUUID()}.tmp`);
    const discard = () => fs.lstatSync(staged, { throwIfNoEntry: false }) && fs.unlinkSync(staged);
    const writeInPlaceAfter = (error: unknown) => {
      const isFile = fs.lstatSync(place, { throwIfNoEntry: false })?.isFile();
      if (!forbidsReplacing(error) || entry.type !== "file" || !isFile) throw error;
      discard();
      return () => {
        overwrite(place, entry.bytes);
        this.writtenInPlace.add(path);
      };
    };
    this.undo.push(discard);
    let giveName = () => {};
    try {
      if (++this.stagedFiles > MAX_UNNAMED_FILES) createEntry(staged, entry);
      else giveName = prepareEntry(this.unnamed, staged, entry);
    } catch (error) {
      return writeInPlaceAfter(error);
    }
    return () => {
      try {
        giveName();
        fs.renameSync(staged, place);
      } catch (error) {
        writeInPlaceAfter(error)();
      }
    };
  }

  check({ path, before, after }: Step): void {
    if (!Bun.deepEquals(readEntry(this.folders, path), before)) {
      throw new UserError("it changed after the patch was made. Read it again and send a new patch.");
    }
    // Renaming needs only the folder's permission, and would replace a file that was made read-only.
    if (before?.type === "file" && after) fs.accessSync(this.folders.reach(path), fs.constants.W_OK);
  }

  commit({ path, before, after }: Step, finish: () => void): void {
    const others = before?.type === "file" && after ? fs.lstatSync(this.folders.reach(path)).nlink - 1 : 0;
    finish();
    if (others > 0) {
      const outcome = this.writtenInPlace.has(path) ? "have the new text too" : "keep the old text";
      this.notes.push(`${path} had other hard links (${others}), which ${outcome}.`);
    }
    this.undo.push(() => atPath(path, () => this.stage(path, before)()));
  }

  /** Returns what could not be taken back. */
  rollBack(): string[] {
    const failures: string[] = [];
    for (let undo = this.undo.pop(); undo; undo = this.undo.pop()) {
      try {
        undo();
      } catch (error) {
        failures.push(messageOf(error));
      }
    }
    return failures;
  }

  [Symbol.dispose](): void {
    this.unnamed.dispose();
    this.folders[Symbol.dispose]();
  }
}

/** Returns the report for the model. */
export function applyPlan(plan: PatchPlan): string {
  // Removals come last, so that a kill in the middle of a move leaves two copies rather than none.
  const steps = [...plan.steps.filter(({ after }) => after), ...plan.steps.filter(({ after }) => !after)];
  using work = new Transaction();
  try {
    for (const folder of plan.newFolders) atPath(folder, () => work.createFolder(folder));
    const staged = steps.map((step) => ({ step, finish: atPath(step.path, () => work.stage(step.path, step.after)) }));
    for (const step of steps) atPath(step.path, () => work.check(step));
    for (const { step, finish } of staged) atPath(step.path, () => work.commit(step, finish));
    return ["Success. Updated the following files:", plan.summary, ...work.notes, ""].join("\n");
  } catch (error) {
    const failures = work.rollBack();
    const outcome =
      failures.length === 0 ? "No file was changed." : `Undoing the rest failed too. ${failures.join(" ")}`;
    throw new UserError(`${messageOf(error)} ${outcome}`, { cause: error });
  }
}
