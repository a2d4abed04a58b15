// No file is touched before the person has seen the plan. If the plan changes meanwhile, they are asked again.
import { messageOf, UserError } from "../../host/errors.ts";
import type { RestoreSelection } from "../../host/rewind-wording.ts";
import type { Consent, RewindPlace, RewindPreview, RewindResult } from "../../protocol/rewind.ts";
import { typedText } from "../keys/stroke.ts";
import { withBackground } from "../text.ts";
import { style } from "../theme.ts";
import type { Ui } from "../ui.ts";
import { type Choice, choose } from "../views/menu.ts";
import { showPager } from "../views/pager.ts";
import { planRows } from "./plan-rows.ts";
import { chooseWhatGoesBack } from "./selection.ts";

type RestoreOptions = RestoreSelection & { all?: boolean };

export interface RewindOperation {
  title: string;
  /** An undo takes none of the `RestoreOptions`. */
  isUndo: boolean;
  preview(options: RestoreOptions & { diff?: boolean }): Promise<RewindPreview | null>;
  apply(options: RestoreOptions & Consent): Promise<RewindResult>;
}

export interface Rewound {
  result: RewindResult;
  selection: RestoreSelection;
  isUndo: boolean;
}

interface Plan {
  options: RestoreOptions;
  agreed: RewindPreview;
  rows(width: number, room: number): string[];
}

/** The person either agrees to a plan, or wants to choose what it takes back. */
interface Answer {
  plan: Plan;
  wantsToChoose?: boolean;
}

const MAX_PLAN_ROWS = 20;
/** The menu ignores answers for this long, so that a double press of Enter on the point does not confirm too. */
const IGNORE_ANSWERS_MS = 350;

export const placeOf = ({ config, thread }: Ui): RewindPlace => ({
  config: { ...config, cwd: thread.cwd },
  thread: thread.id,
});

/** Keeps keys from the composer while the agent works. Closing the view does not stop the work. */
export async function withProgress<T>(ui: Ui, label: string, work: Promise<T>): Promise<T> {
  const done = new AbortController();
  const render = (width: number) => [...withBackground(["", style.dim(`  ${label}`), ""], width), ""];
  void ui.show(() => ({ render, handleInput() {} }), done.signal);
  return work.finally(() => done.abort());
}

async function planFor(ui: Ui, operation: RewindOperation, options: RestoreOptions, diff?: boolean): Promise<Plan> {
  const agreed = await withProgress(ui, "Comparing…", operation.preview({ ...options, diff }));
  if (!agreed) throw new UserError("There is no rewind to undo.");
  return { options, agreed, rows: planRows(agreed, options) };
}

async function showDiff(ui: Ui, operation: RewindOperation, options: RestoreOptions): Promise<void> {
  const { renderUnifiedDiff } = await import("../transcript/diff.ts");
  const plan = await planFor(ui, operation, options, true);
  const rows = (width: number) => [
    ...plan.rows(width, Number.POSITIVE_INFINITY),
    "",
    ...renderUnifiedDiff(plan.agreed.files?.diff ?? "", width),
  ];
  await showPager(ui, { title: "What the rewind changes", rows });
}

function hasChoices({ agreed: { files }, options }: Plan): boolean {
  const lists = [files?.restored, files?.deleted, files?.overwritten, options.except];
  return lists.some((paths) => paths?.length) || options.git === false || (!!files?.git && !files.git.declined);
}

async function ask(ui: Ui, operation: RewindOperation, usual: Plan, isStale: boolean): Promise<Answer | undefined> {
  const { files, commands } = usual.agreed;
  if (!files) return { plan: usual };
  const hasOutside = files.kept.length + files.conflicts.length > 0;
  const canBeExact = hasOutside && !operation.isUndo && !usual.options.all;
  const exact = canBeExact && (await planFor(ui, operation, { ...usual.options, all: true }));
  if (!exact && !hasChoices(usual) && files.folders.length + commands.length === 0) return { plan: usual };

  const choices: Choice<Answer | undefined>[] = exact
    ? [
        {
          value: { plan: usual },
          label: "Keep changes from outside",
          description: "Undo only what the conversation did",
        },
        { value: { plan: exact }, label: "Restore the exact snapshot", description: "Changes from outside go too" },
      ]
    : [{ value: { plan: usual }, label: usual.options.all ? "Yes, restore the exact snapshot" : "Yes, go ahead" }];
  const canChoose = !operation.isUndo && hasChoices(exact || usual);
  const openedAt = performance.now();
  let plan = usual;
  return choose(ui, {
    title: operation.title,
    subtitle: isStale ? "The files have changed since you were asked, and so has the plan." : undefined,
    body: (width, room) => plan.rows(width, Math.min(room, MAX_PLAN_ROWS)),
    choices: [...choices, { value: undefined, label: "No, go back" }],
    hints: [
      ["d", "diff"],
      [canChoose ? "c" : "", "choose what goes back"],
    ],
    onHighlight(highlighted) {
      plan = highlighted?.plan ?? plan;
    },
    shortcut(data) {
      const typed = typedText(data) ?? "";
      if (typed === "c" && canChoose) return (_, close) => close({ plan, wantsToChoose: true });
      if (typed === "d")
        return () => showDiff(ui, operation, plan.options).catch((error) => ui.notice(messageOf(error), "error"));
      const answers = ui.keymap.action("list", data) === "accept" || /^\d$/.test(typed);
      return answers && performance.now() - openedAt < IGNORE_ANSWERS_MS ? () => {} : undefined;
    },
  });
}

/** Resolves to undefined if the person backed out. */
export async function applyWithConsent(ui: Ui, operation: RewindOperation): Promise<Rewound | undefined> {
  let chosen: RestoreOptions = {};
  for (let isStale = false; ; ) {
    const answer = await ask(ui, operation, await planFor(ui, operation, chosen), isStale);
    if (!answer) return undefined;
    const { options, agreed } = answer.plan;
    isStale = !answer.wantsToChoose;
    if (answer.wantsToChoose) {
      const { files } = (await planFor(ui, operation, { all: options.all })).agreed;
      const selection = files && (await chooseWhatGoesBack(ui, files, options));
      // What is left out of the exact snapshot may be no part of the usual plan, so the choice of plan stays with it.
      if (selection) chosen = { all: options.all, ...selection };
    } else {
      const result = await withProgress(ui, "Rewinding…", operation.apply({ ...options, agreed }));
      if (result.applied) return { result, selection: options, isUndo: operation.isUndo };
    }
  }
}
