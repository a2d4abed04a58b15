// /rewind and /undo: ask what to rewind and to where, have the plan agreed, and put the result on screen.

import { plural } from "../../host/plural.ts";
import { describeRestored, leftovers } from "../../host/rewind-wording.ts";
import type { RestoreChoice, RewindPlace, RewindPoint, RewindScope } from "../../protocol/rewind.ts";
import type { Ui } from "../ui.ts";
import { type Choice, choose, confirm } from "../views/menu.ts";
import { applyWithConsent, placeOf, type RewindOperation, type Rewound, withProgress } from "./consent.ts";
import { messagesOf, pickMessage, pickSnapshot, pickStep } from "./pickers.ts";

const SNAPSHOTS_OFF = "Snapshots are off (rewind_enabled = false), so files cannot go back.";
const NO_MESSAGE = "There is no message to go back to yet.";
const GO_BACK = { label: "Go back", value: undefined };

const SCOPES: Choice<RewindScope | "undo">[] = [
  { value: "both", label: "Files and conversation", description: "Go back to just before a message of yours" },
  { value: "conversation", label: "Conversation only", description: "The files stay as they are" },
  { value: "files", label: "Files only", description: "Pick any snapshot of this folder" },
];

function titleOf({ number, step, scope }: RestoreChoice): string {
  if (step) return `Restore the files to before step ${step} of turn ${number}?`;
  return scope === "files" ? `Restore the files of snapshot #${number}?` : `Rewind to before message ${number}?`;
}

function restore(ui: Ui, place: RewindPlace, choice: RestoreChoice): Promise<Rewound | undefined> {
  return applyWithConsent(ui, {
    title: titleOf(choice),
    isUndo: false,
    preview: (options) => ui.agent.request("rewind/preview", { ...place, ...choice, ...options }),
    apply: (options) => ui.agent.request("rewind/restore", { ...place, ...choice, ...options }),
  });
}

function undoOperation({ agent }: Ui, place: RewindPlace): RewindOperation {
  return {
    title: "Undo the last rewind?",
    isUndo: true,
    preview: ({ diff }) => agent.request("rewind/undo/preview", { ...place, diff }),
    apply: ({ agreed }) => agent.request("rewind/undo", { ...place, agreed }),
  };
}

/** The thread of the folder's last restore. Another conversation's history is not this one's to bring back. */
async function threadToUndo(ui: Ui, place: RewindPlace): Promise<string | undefined> {
  const last = await ui.agent.request("rewind/undo/preview", { config: place.config });
  if (!last?.conversation || last.thread === ui.thread.id) return last?.thread;
  return (await ui.agent.request("rewind/undo/preview", place))?.thread;
}

async function report(ui: Ui, { result: { conversation, files }, selection, isUndo }: Rewound): Promise<void> {
  if (conversation) {
    if (!isUndo) ui.setDraft(conversation.message);
    await ui.transcript.reload();
    ui.thread = await ui.agent.request("thread/info", { threadId: ui.thread.id });
  }
  const turns = conversation && `${plural(conversation.turnIds.length, "turn")} ${isUndo ? "brought back" : "removed"}`;
  const git = files?.git && !files.git.declined && selection.git !== false && "Git put back";
  const done = [turns, files && `files: ${describeRestored(files)}`, git].filter(Boolean).join("; ");
  ui.notice(isUndo ? `Rewind undone (${done}).` : `Rewound (${done}). /rewind can undo it.`);
  for (const { text, isSurprise } of files ? leftovers(files, selection) : [])
    ui.notice(text, isSurprise ? "warning" : "info");
}

async function takesSnapshots({ agent }: Ui, { config }: RewindPlace): Promise<boolean> {
  return (await agent.request("config/values", { config })).merged.rewind_enabled !== false;
}

function listPoints(ui: Ui, query: RewindPlace & { everyThread?: boolean; steps?: boolean }): Promise<RewindPoint[]> {
  return withProgress(ui, "Reading…", ui.agent.request("rewind/list", query));
}

async function messagePoints(ui: Ui, place: RewindPlace): Promise<RewindPoint[]> {
  return (await listPoints(ui, place)).filter(({ isFilesOnly }) => !isFilesOnly);
}

async function rewindToStep(ui: Ui, place: RewindPlace, number: number): Promise<Rewound | undefined> {
  const points = await listPoints(ui, { ...place, steps: true });
  const steps = points.find((point) => point.number === number)?.steps ?? [];
  if (steps.length === 0) await choose(ui, { title: "No step of this turn changed anything", choices: [GO_BACK] });
  for (let step = steps.at(-1); step; ) {
    step = await pickStep(ui, number, steps, step);
    const rewound = step && (await restore(ui, place, { number, step: step.number, scope: "files" }));
    if (rewound) return rewound;
  }
  return undefined;
}

/** `points` is undefined when the files are not to be rewound. */
async function rewindToMessage(
  ui: Ui,
  place: RewindPlace,
  number: number,
  points: RewindPoint[] | undefined,
): Promise<Rewound | undefined> {
  const hasFiles = points?.some((point) => point.number === number);
  const question = { title: "This message has no snapshot of the files", yes: "Rewind only the conversation" };
  if (points && !hasFiles && !(await confirm(ui, question))) return undefined;
  return restore(ui, place, { number, scope: hasFiles ? "both" : "conversation" });
}

async function rewindConversation(ui: Ui, place: RewindPlace, scope: RewindScope): Promise<Rewound | undefined> {
  const messages = await withProgress(ui, "Reading…", messagesOf(ui));
  if (messages.length === 0) ui.notice(NO_MESSAGE);
  const points = scope === "both" && messages.length > 0 ? await messagePoints(ui, place) : undefined;
  try {
    for (let number = messages.length; number > 0; ) {
      const picked = await pickMessage(ui, messages, number, points);
      if (!picked) break;
      number = picked.value;
      const rewound = await (picked.wantsSteps
        ? rewindToStep(ui, place, number)
        : rewindToMessage(ui, place, number, points));
      if (rewound) return rewound;
    }
    return undefined;
  } finally {
    ui.transcript.highlight(undefined);
  }
}

async function rewindFiles(ui: Ui, { config }: RewindPlace): Promise<Rewound | undefined> {
  const points = await listPoints(ui, { config, everyThread: true });
  points.sort((a, b) => b.createdAt.localeCompare(a.createdAt));
  if (points.length === 0) ui.notice("This folder has no snapshots yet.");
  for (let point = points[0]; point; ) {
    const picked = await pickSnapshot(ui, points, point);
    if (!picked) break;
    point = picked.value;
    const { thread, number } = point;
    const place = { config, thread };
    const rewound = await (picked.wantsSteps
      ? rewindToStep(ui, place, number)
      : restore(ui, place, { number, scope: "files" }));
    if (rewound) return rewound;
  }
  return undefined;
}

export async function rewind(ui: Ui): Promise<void> {
  const place = placeOf(ui);
  const hasSnapshots = await takesSnapshots(ui, place);
  const choices = SCOPES.filter(({ value }) => hasSnapshots || value === "conversation");
  // Finding out can mean reading the whole folder, so the menu does not wait. If it fails, picking the row says why.
  const undoable = threadToUndo(ui, place);
  const offerUndo = () => {
    choices.push({ value: "undo", label: "Undo last rewind", description: "Bring back what it took away" });
    ui.redraw();
  };
  undoable.then((thread) => thread && offerUndo(), offerUndo);

  const subtitle = hasSnapshots ? "What do you want to take back?" : SNAPSHOTS_OFF;
  const scope = await choose(ui, { title: "Rewind", subtitle, choices });
  if (!scope) return;
  let rewound: Rewound | undefined;
  if (scope === "undo") rewound = await applyWithConsent(ui, undoOperation(ui, { ...place, thread: await undoable }));
  else rewound = await (scope === "files" ? rewindFiles(ui, place) : rewindConversation(ui, place, scope));
  if (rewound) await report(ui, rewound);
}

export async function rewindLastTurn(ui: Ui): Promise<void> {
  const place = placeOf(ui);
  const { length } = await withProgress(ui, "Reading…", messagesOf(ui));
  if (length === 0) return ui.notice(NO_MESSAGE);
  const hasSnapshots = await takesSnapshots(ui, place);
  if (!hasSnapshots && !(await confirm(ui, { title: SNAPSHOTS_OFF, yes: "Rewind only the conversation" }))) return;
  const rewound = await rewindToMessage(ui, place, length, hasSnapshots ? await messagePoints(ui, place) : undefined);
  if (rewound) await report(ui, rewound);
}
