// The rewind commands that concern a conversation's points.

import { isTerminal, STDOUT, write } from "../../exec/stdio.ts";
import { dateAndTime } from "../../host/local-time.ts";
import { plural } from "../../host/plural.ts";
import { printable } from "../../host/printable.ts";
import { listPaths } from "../../host/rewind-wording.ts";
import type { RestoreChoice, RewindPoint } from "../../protocol/rewind.ts";
import { defineCommand, type Flags, type Invocation, type Operand, UsageError } from "../command.ts";
import { printPlan } from "./report.ts";
import { openSession, restoreAction, rewindWithConsent, undoAction } from "./session.ts";
import { print, rewindFlags } from "./shared.ts";

const POINT: Operand = { name: "n", description: "The point's number, from `codex rewind list`", required: true };
const POINT_AND_PATHS: Operand[] = [
  { ...POINT, description: `${POINT.description}, or N.M for just before step M of its turn` },
  { name: "paths", description: "Only these files and folders, after --", multiple: true },
];

const yesFlag = { yes: { type: "boolean", short: "y", description: "Do not ask" } } as const satisfies Flags;
const fileFlags = {
  all: { type: "boolean", description: "Restore the exact snapshot, and so drop changes from outside too" },
  except: { type: "string", multiple: true, valueHint: "path", description: "Leave a file or folder as it is" },
  also: {
    type: "string",
    multiple: true,
    valueHint: "path",
    description: "Also restore an ignored file that a command overwrote",
  },
} as const satisfies Flags;

function pointIn(word = ""): Pick<RestoreChoice, "number" | "step"> {
  const [, number, step] = /^(\d+)(?:\.(\d+))?$/.exec(word) ?? [];
  if (!number) throw new UsageError(`"${word}" is not the number of a point.`);
  return { number: Number(number), step: step === undefined ? undefined : Number(step) };
}

function choiceIn({ flags, operands: [word, ...paths] }: Invocation<typeof fileFlags>): Omit<RestoreChoice, "scope"> {
  const { all, except = [], also = [] } = flags;
  // An empty path would stand for the whole folder, and is more likely a variable that was not set.
  if ([...paths, ...except, ...also].includes("")) throw new UsageError("A path is empty. Use . for this folder.");
  return { ...pointIn(word), all, except, also, paths: paths.length > 0 ? paths : undefined };
}

function pointRows({ number, createdAt, changed, skipped, prompt, isFilesOnly, steps = [] }: RewindPoint): string[] {
  const counts = plural(changed, "file") + (skipped.length > 0 ? `, ${skipped.length} skipped` : "");
  const text = (isFilesOnly ? "(files only) " : "") + prompt.slice(0, 80);
  return [
    `${String(number).padStart(3)}  ${dateAndTime(new Date(createdAt))}  ${counts.padEnd(9)}  ${text}`,
    ...steps.map(
      (step) => `     ${number}.${step.number}  ${[step.cause, listPaths(step.paths)].filter(Boolean).join(": ")}`,
    ),
  ].map((row) => row.replaceAll("\n", " "));
}

export const list = defineCommand({
  flags: { steps: { type: "boolean", description: "List the steps of each turn too" }, ...rewindFlags },
  async run(call) {
    const { request, place } = openSession(call);
    const points = await request("rewind/list", { ...place, steps: call.flags.steps });
    const rows = points.flatMap(pointRows);
    print(call, points, points[0] ? [`Thread ${points[0].thread}`, ...rows] : ["There are no points here yet."]);
    return 0;
  },
});

export const diff = defineCommand({
  flags: { ...fileFlags, ...rewindFlags },
  operands: POINT_AND_PATHS,
  async run(call) {
    const { request, place, withFullPaths } = openSession(call);
    const { files } = await request("rewind/preview", {
      ...place,
      ...withFullPaths(choiceIn(call)),
      scope: "files",
      diff: true,
    });
    const text = files?.diff ?? "";
    if (call.flags.json) print(call, { diff: text }, []);
    else write(STDOUT, isTerminal(STDOUT) ? printable(text) : text);
    return 0;
  },
});

export const restore = defineCommand({
  flags: {
    scope: {
      type: "string",
      choices: ["both", "files", "conversation"],
      description: "What to rewind; both by default, and files for a step or for paths",
    },
    ...fileFlags,
    "no-git": { type: "boolean", description: "Leave Git's HEAD, branches and index as they are" },
    ...yesFlag,
    "dry-run": { type: "boolean", description: "Only show what would happen" },
    ...rewindFlags,
  },
  operands: POINT_AND_PATHS,
  async run(call) {
    const choice = choiceIn(call);
    const isPartial = choice.step !== undefined || choice.paths !== undefined;
    const { scope = isPartial ? "files" : "both", "no-git": leavesGit, yes } = call.flags;
    if (isPartial && scope !== "files")
      throw new UsageError(`A step or a path restores only files, so --scope cannot be ${scope}.`);
    const action = restoreAction(openSession(call), { ...choice, scope, git: leavesGit ? false : undefined });
    if (!call.flags["dry-run"]) return rewindWithConsent(call, action, yes);
    const preview = await action.preview();
    if (preview) printPlan(call, preview, action, "Nothing was changed.");
    return 0;
  },
});

export const undo = defineCommand({
  flags: { ...yesFlag, ...rewindFlags },
  run: (call) => rewindWithConsent(call, undoAction(openSession(call)), call.flags.yes),
});

export const exportTo = defineCommand({
  flags: rewindFlags,
  operands: [POINT, { name: "dir", description: "A folder that is new or empty", required: true }],
  async run(call) {
    const { request, place } = openSession(call);
    const [word, folder = ""] = call.operands;
    const { number, step } = pointIn(word);
    if (step !== undefined) throw new UsageError("A step cannot be exported. Name a point, such as 3.");
    await request("rewind/export", { ...place, number, folder });
    print(call, { folder }, [`Wrote ${folder}`]);
    return 0;
  },
});
