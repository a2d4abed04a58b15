// /rewind: asks what to rewind and to where, has the plan agreed, and puts the result on screen.
import type { RewindPlace, RewindPoint, RewindPreview, RewindScope } from "../../protocol/rewind.ts";
import { plural } from "../text.ts";
import type { Ui } from "../ui.ts";
import { type Choice, choose, confirm } from "../views/menu.ts";
import { applyWithConsent, type RewindOperation, summary, withProgress } from "./consent.ts";
import { messagesOf, pickMessage, pickSnapshot } from "./pickers.ts";

const SCOPES: Choice<RewindScope | "undo">[] = [
  { value: "both", label: "Files and conversation", description: "Go back to just before a message of yours" },
  { value: "conversation", label: "Conversation only", description: "The files stay as they are" },
  { value: "files", label: "Files only", description: "Pick any snapshot of this folder" },
];

function restoreOperation({ agent }: Ui, place: RewindPlace, number: number, scope: RewindScope): RewindOperation {
  return {
    title: scope === "files" ? `Restore the files of snapshot #${number}?` : `Rewind to before message ${number}?`,
    canBeExact: true,
    preview: (options) => agent.request("rewind/preview", { ...place, number, scope, ...options }),
    apply: (options) => agent.request("rewind/restore", { ...place, number, scope, ...options }),
  };
}

function undoOperation({ agent }: Ui, place: RewindPlace): RewindOperation {
  return {
    title: "Undo the last rewind?",
    canBeExact: false,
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

async function report(ui: Ui, { conversation, files }: RewindPreview, isUndo: boolean): Promise<void> {
  if (conversation) {
    if (!isUndo) ui.setDraft(conversation.message);
    await ui.transcript.reload();
    ui.thread = await ui.agent.request("thread/info", { threadId: ui.thread.id });
  }
  const turns = conversation && `${plural(conversation.turnIds.length, "turn")} ${isUndo ? "brought back" : "removed"}`;
  const done = [turns, files && `files: ${summary(files)}`].filter(Boolean).join("; ");
  ui.notice(isUndo ? `Rewind undone (${done}).` : `Rewound (${done}). /rewind can undo it.`);
  const left = { "A change from outside was in the way of": files?.conflicts, "No snapshot holds": files?.unprotected };
  for (const [why, paths = []] of Object.entries(left)) {
    if (paths.length > 0) ui.notice(`Not restored. ${why}: ${paths.join(", ")}`, "warning");
  }
}

function listPoints(ui: Ui, place: RewindPlace & { everyThread?: boolean }): Promise<RewindPoint[]> {
  return withProgress(ui, "Reading…", ui.agent.request("rewind/list", place));
}

async function rewindConversation(ui: Ui, place: RewindPlace, scope: RewindScope): Promise<RewindPreview | undefined> {
  const messages = await withProgress(ui, "Reading…", messagesOf(ui));
  if (messages.length === 0) ui.notice("There is no message to go back to yet.");
  const points = scope === "both" && messages.length > 0 ? await listPoints(ui, place) : undefined;
  try {
    for (let number: number | undefined = messages.length; number; ) {
      number = await pickMessage(ui, messages, number, points);
      if (!number) return undefined;
      const lacksFiles = points && !points.some((point) => point.number === number);
      const question = { title: "This message has no snapshot of the files", yes: "Rewind only the conversation" };
      if (lacksFiles && !(await confirm(ui, question))) continue;
      const operation = restoreOperation(ui, place, number, lacksFiles ? "conversation" : scope);
      const result = await applyWithConsent(ui, operation);
      if (result) return result;
    }
    return undefined;
  } finally {
    ui.transcript.highlight(undefined);
  }
}

async function rewindFiles(ui: Ui, { config }: RewindPlace): Promise<RewindPreview | undefined> {
  const points = await listPoints(ui, { config, everyThread: true });
  points.sort((a, b) => b.createdAt.localeCompare(a.createdAt));
  if (points.length === 0) ui.notice("This folder has no snapshots yet.");
  for (let point = points[0]; point; ) {
    point = await pickSnapshot(ui, points, point);
    const result =
      point &&
      (await applyWithConsent(ui, restoreOperation(ui, { config, thread: point.thread }, point.number, "files")));
    if (result) return result;
  }
  return undefined;
}

export async function rewind(ui: Ui): Promise<void> {
  const place = { config: { ...ui.config, cwd: ui.thread.cwd }, thread: ui.thread.id };
  const choices = [...SCOPES];
  // Finding out can mean reading the whole folder, so the menu does not wait. If it fails, picking the row says why.
  const undoable = threadToUndo(ui, place);
  const offerUndo = () => {
    choices.push({ value: "undo", label: "Undo last rewind", description: "Bring back what it took away" });
    ui.redraw();
  };
  undoable.then((thread) => thread && offerUndo(), offerUndo);

  const scope = await choose(ui, { title: "Rewind", subtitle: "What do you want to take back?", choices });
  if (!scope) return;
  let result: RewindPreview | undefined;
  if (scope === "undo") result = await applyWithConsent(ui, undoOperation(ui, { ...place, thread: await undoable }));
  else result = await (scope === "files" ? rewindFiles(ui, place) : rewindConversation(ui, place, scope));
  if (result) await report(ui, result, scope === "undo");
}
