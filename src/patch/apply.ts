// Carries out a plan: every file or none. New content is written beside its place and renamed into it, so a kill or a
// full disk leaves no file half written, and a write never reaches a file's other hard links.
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, UserError } from "../host/errors.ts";
import { atPath, createEntry, type Entry, readEntry } from "./entry.ts";
import { HeldFolders } from "./folders.ts";
import type { PatchPlan, Step } from "./plan.ts";

/** Work that can be taken back until it is complete. */
class Transaction implements Disposable {
  readonly #folders = new HeldFolders();
  readonly #undo: (() => void)[] = [];

  createFolder(path: string): void {
    if (this.#folders.create(path)) this.#undo.push(() => atPath(path, () => this.#folders.remove(path)));
  }

  /** Does the slow and fallible part of putting `entry` at `path`, and returns the rest. */
  stage(path: string, entry: Entry | undefined): () => void {
    const place = this.#folders.reach(path);
    if (!entry) return () => fs.unlinkSync(place);
    const staged = join(dirname(place), `.codex-${crypto.randomUUID()}.tmp`);
    this.#undo.push(() => fs.lstatSync(staged, { throwIfNoEntry: false }) && fs.unlinkSync(staged));
    createEntry(staged, entry);
    return () => fs.renameSync(staged, place);
  }

  check({ path, before, after }: Step): void {
    if (!Bun.deepEquals(readEntry(this.#folders, path), before)) {
      throw new UserError("it changed after the patch was made. Read it again and send a new patch.");
    }
    // Renaming asks only the folder's leave, and would override a file that was made read-only.
    if (before?.type === "file" && after) fs.accessSync(this.#folders.reach(path), fs.constants.W_OK);
  }

  commit({ path, before }: Step, finish: () => void): void {
    finish();
    this.#undo.push(() => atPath(path, () => this.stage(path, before)()));
  }

  /** Returns what could not be taken back. */
  rollBack(): string[] {
    const failures: string[] = [];
    for (let undo = this.#undo.pop(); undo; undo = this.#undo.pop()) {
      try {
        undo();
      } catch (error) {
        failures.push(messageOf(error));
      }
    }
    return failures;
  }

  [Symbol.dispose](): void {
    this.#folders[Symbol.dispose]();
  }
}

export function applyPlan(plan: PatchPlan): void {
  // Removals come last, so that a kill in the middle of a move leaves two copies rather than none.
  const steps = [...plan.steps.filter(({ after }) => after), ...plan.steps.filter(({ after }) => !after)];
  using work = new Transaction();
  try {
    for (const folder of plan.newFolders) atPath(folder, () => work.createFolder(folder));
    const staged = steps.map((step) => ({ step, finish: atPath(step.path, () => work.stage(step.path, step.after)) }));
    for (const step of steps) atPath(step.path, () => work.check(step));
    for (const { step, finish } of staged) atPath(step.path, () => work.commit(step, finish));
  } catch (error) {
    const failures = work.rollBack();
    const outcome =
      failures.length === 0 ? "No file was changed." : `Undoing the rest failed too. ${failures.join(" ")}`;
    throw new UserError(`${messageOf(error)} ${outcome}`, { cause: error });
  }
}
