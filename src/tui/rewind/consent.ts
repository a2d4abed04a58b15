// No file is touched before the person has seen the plan. If the plan changes meanwhile, they are asked again.
import { messageOf, UserError } from "../../host/errors.ts";
import type { Consent, FilesPreview, RewindPreview, RewindResult } from "../../protocol/rewind.ts";
import { typedText } from "../keys/stroke.ts";
import { oneLine, pad, truncate, withBackground } from "../text.ts";
import { type Style, style } from "../theme.ts";
import type { Ui } from "../ui.ts";
import { type Choice, choose } from "../views/menu.ts";
import { showPager } from "../views/pager.ts";

export interface RewindOperation {
  title: string;
  /** Whether the exact snapshot can be restored, with the `all` option. */
  canBeExact: boolean;
  preview(options: { all?: boolean; diff?: boolean }): Promise<RewindPreview | null>;
  apply(options: Consent & { all?: boolean }): Promise<RewindResult>;
}

interface Plan {
  all: boolean;
  agreed: RewindPreview;
}

/** The menu ignores answers for this long, so that a double press of Enter on the point does not confirm too. */
const IGNORE_ANSWERS_MS = 350;

export const summary = ({ restored, deleted }: FilesPreview): string =>
  `${restored.length} restored, ${deleted.length} deleted`;

/** Keeps keys from the composer while the agent works. Closing the view does not stop the work. */
export async function withProgress<T>(ui: Ui, label: string, work: Promise<T>): Promise<T> {
  const done = new AbortController();
  const render = (width: number) => [...withBackground(["", style.dim(`  ${label}`), ""], width), ""];
  void ui.show(() => ({ render, handleInput() {} }), done.signal);
  return work.finally(() => done.abort());
}

function describe({ files, commands }: RewindPreview, width: number, room: number): string[] {
  if (!files) return [];
  // What the person might not expect comes first, where it is not cut.
  const groups: [string, Style, string[], string?][] = [
    ["stop", style.warning, commands, "still running"],
    ["conflict", style.warning, files.conflicts, "changed from outside too; left as it is"],
    ["no snapshot", style.warning, files.unprotected, "cannot be restored"],
    ["keep", style.accent, files.kept, "its change from outside stays"],
    ["delete", style.error, files.deleted],
    ["restore", style.success, files.restored],
    ["folder", style.dim, files.folders],
  ];
  const column = Math.max(...groups.map(([label, , paths]) => (paths.length > 0 ? label.length + 2 : 0)));
  const entries = groups.flatMap(([label, paint, paths, note]) => paths.map((path) => ({ label, paint, path, note })));
  const shown = entries.length < room ? entries : entries.slice(0, Math.max(0, room - 2));
  const rows = shown.map(({ label, paint, path, note }) => {
    return truncate(`  ${paint(pad(label, column))}${oneLine(path)}${note ? style.dim(` (${note})`) : ""}`, width);
  });
  const more = entries.length - shown.length;
  return [summary(files), ...rows, ...(more > 0 ? [style.dim(`  and ${more} more, listed with the diff`)] : [])];
}

async function showDiff(ui: Ui, operation: RewindOperation, { all }: Plan): Promise<void> {
  const work = Promise.all([operation.preview({ all, diff: true }), import("../transcript/diff.ts")]);
  const [preview, { renderUnifiedDiff }] = await withProgress(ui, "Comparing…", work);
  if (!preview) return;
  const rows = (width: number) => [
    ...describe(preview, width, Number.POSITIVE_INFINITY),
    "",
    ...renderUnifiedDiff(preview.files?.diff ?? "", width),
  ];
  await showPager(ui, { title: "What the rewind changes", rows });
}

async function ask(
  ui: Ui,
  operation: RewindOperation,
  agreed: RewindPreview,
  isAgain: boolean,
): Promise<Plan | undefined> {
  const { files, commands } = agreed;
  let plan: Plan = { all: false, agreed };
  if (!files) return plan;
  const hasOutside = files.kept.length + files.conflicts.length > 0;
  const exact =
    hasOutside && operation.canBeExact && (await withProgress(ui, "Comparing…", operation.preview({ all: true })));
  if (!exact && [files.restored, files.deleted, files.folders, commands].every(({ length }) => length === 0))
    return plan;

  const choices: Choice<Plan | undefined>[] = exact
    ? [
        { value: plan, label: "Keep changes from outside", description: "Undo only what the conversation did" },
        {
          value: { all: true, agreed: exact },
          label: "Restore the exact snapshot",
          description: "Changes from outside go too",
        },
      ]
    : [{ value: plan, label: "Yes, go ahead" }];
  const openedAt = performance.now();
  return choose(ui, {
    title: operation.title,
    subtitle: isAgain ? "The files have changed since you were asked, and so has the plan." : undefined,
    body: (width, room) => describe(plan.agreed, width, Math.min(room, 16)),
    choices: [...choices, { value: undefined, label: "No, go back" }],
    hints: [["d", "diff"]],
    onHighlight(highlighted) {
      plan = highlighted ?? plan;
    },
    shortcut(data) {
      const typed = typedText(data) ?? "";
      if (typed === "d")
        return () => showDiff(ui, operation, plan).catch((error) => ui.notice(messageOf(error), "error"));
      const answers = ui.keymap.action("list", data) === "accept" || /^\d$/.test(typed);
      return answers && performance.now() - openedAt < IGNORE_ANSWERS_MS ? () => {} : undefined;
    },
  });
}

/** Resolves to undefined if the person backed out. */
export async function applyWithConsent(ui: Ui, operation: RewindOperation): Promise<RewindResult | undefined> {
  for (let isAgain = false; ; isAgain = true) {
    const preview = await withProgress(ui, "Comparing…", operation.preview({}));
    if (!preview) throw new UserError("There is no rewind to undo.");
    const plan = await ask(ui, operation, preview, isAgain);
    const result = plan && (await withProgress(ui, "Rewinding…", operation.apply(plan)));
    if (!result || result.applied) return result;
  }
}
