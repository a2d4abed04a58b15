// The rewind commands that concern a conversation's points.
import { isTerminal, STDOUT, write } from "../../exec/stdio.ts";
import { printable } from "../../host/printable.ts";
import { defineCommand, type Flags, type Operand, UsageError } from "../command.ts";
import { openSession, report, restoreAction, rewindWithConsent, undoAction } from "./session.ts";
import { counted, print, type RewindCall, rewindFlags } from "./shared.ts";

const POINT: Operand = { name: "n", description: "The point's number, from `codex rewind list`", required: true };
const extra = {
  all: { type: "boolean", description: "Restore the exact snapshot, and so drop changes from outside too" },
  yes: { type: "boolean", short: "y", description: "Do not ask" },
} as const satisfies Flags;

function numberIn({ operands: [word = ""] }: RewindCall): number {
  if (!/^\d+$/.test(word)) throw new UsageError(`"${word}" is not the number of a point.`);
  return Number(word);
}

function localTime(iso: string): string {
  const date = new Date(iso);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}

export const list = defineCommand({
  flags: rewindFlags,
  async run(call) {
    const { request, place } = openSession(call);
    const points = await request("rewind/list", place);
    const rows = points.map(({ number, createdAt, changed, skipped, prompt }) => {
      const counts = counted(changed, "file") + (skipped.length > 0 ? `, ${skipped.length} skipped` : "");
      return `${String(number).padStart(3)}  ${localTime(createdAt)}  ${counts.padEnd(9)}  ${prompt.slice(0, 80)}`;
    });
    print(call, points, points[0] ? [`Thread ${points[0].thread}`, ...rows] : ["There are no points here yet."]);
    return 0;
  },
});

export const diff = defineCommand({
  flags: { all: extra.all, ...rewindFlags },
  operands: [POINT],
  async run(call) {
    const { request, place } = openSession(call);
    const choice = { number: numberIn(call), scope: "files", all: call.flags.all } as const;
    const text = (await request("rewind/preview", { ...place, ...choice, diff: true })).files?.diff ?? "";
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
      description: "What to rewind; both by default",
    },
    ...extra,
    "dry-run": { type: "boolean", description: "Only show what would happen" },
    ...rewindFlags,
  },
  operands: [POINT],
  async run(call) {
    const { scope = "both", all, yes } = call.flags;
    const session = openSession(call);
    const choice = { number: numberIn(call), scope, all };
    if (!call.flags["dry-run"]) return rewindWithConsent(call, restoreAction(session, choice), yes);
    report(
      call,
      await session.request("rewind/preview", { ...session.place, ...choice }),
      false,
      "Nothing was changed.",
    );
    return 0;
  },
});

export const undo = defineCommand({
  flags: { yes: extra.yes, ...rewindFlags },
  run: (call) => rewindWithConsent(call, undoAction(openSession(call)), call.flags.yes),
});

export const exportTo = defineCommand({
  flags: rewindFlags,
  operands: [POINT, { name: "dir", description: "A folder that is new or empty", required: true }],
  async run(call) {
    const { request, place } = openSession(call);
    const [, folder = ""] = call.operands;
    await request("rewind/export", { ...place, number: numberIn(call), folder });
    print(call, { folder }, [`Wrote ${folder}`]);
    return 0;
  },
});
