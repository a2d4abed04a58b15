// The ways to pick a point: a message in the transcript, a snapshot from a list, or a step of a turn.

import { listPaths } from "../../host/rewind-wording.ts";
import type { ThreadItem } from "../../protocol/items.ts";
import type { RewindPoint, RewindStep } from "../../protocol/rewind.ts";
import { textOf } from "../input.ts";
import { strokeOf } from "../keys/stroke.ts";
import { clean, dialog, hints, justify, plural, truncate } from "../text.ts";
import { style } from "../theme.ts";
import type { Ui } from "../ui.ts";
import { choose } from "../views/menu.ts";
import { capitalized } from "./plan-rows.ts";

type Message = Extract<ThreadItem, { type: "userMessage" }>;

/** What the person picked, and whether they want to go on to the steps of its turn. */
interface Picked<T> {
  value: T;
  wantsSteps?: boolean;
}

const STEPS_KEY = "tab";

/** The messages that began a turn. Message N is point N. */
export async function messagesOf(ui: Ui): Promise<Message[]> {
  const turns = await ui.agent.request("thread/turns/list", { threadId: ui.thread.id });
  return turns.flatMap(({ items }) => items.find((item) => item.type === "userMessage") ?? []);
}

const excerpt = (text: string): string => clean(text.slice(0, 300).replace(/\s+/g, " ").trim());

/** Resolves to the message's number. `points` is undefined when the files are not to be rewound. */
export function pickMessage(
  ui: Ui,
  messages: Message[],
  start: number,
  points?: RewindPoint[],
): Promise<Picked<number> | undefined> {
  const { keymap } = ui;
  let number = start;
  const go = (to: number) => {
    number = Math.max(1, Math.min(messages.length, to));
    ui.transcript.highlight(messages[number - 1]?.id);
  };
  go(start);
  const currentPoint = () => points?.find((each) => each.number === number);
  return ui.show<Picked<number>>((close) => ({
    handleInput(data) {
      const action = keymap.action("list", data);
      if (action === "accept") close({ value: number });
      else if (strokeOf(data) === STEPS_KEY && currentPoint()) close({ value: number, wantsSteps: true });
      else if (action === "cancel") close();
      else if (action === "move_left" || action === "move_up") go(number - 1);
      else if (action === "move_right" || action === "move_down") go(number + 1);
      else if (action === "jump_top" || action === "jump_bottom") go(action === "jump_top" ? 1 : messages.length);
    },
    render(width) {
      const point = currentPoint();
      const files = point ? `its turn changed ${plural(point.changed, "file")}` : points ? "no snapshot" : "files stay";
      const title = style.bold(`  Go back to before message ${number} of ${messages.length}`);
      const text = textOf(messages[number - 1]?.content ?? []);
      const keys = hints(
        [keymap.label("list", "move_left"), "older"],
        [keymap.label("list", "move_right"), "newer"],
        [keymap.label("list", "accept"), "rewind"],
        [point && STEPS_KEY, "steps"],
        [keymap.label("list", "cancel"), "cancel"],
      );
      const rows = [justify(title, style.dim(files), width - 2), style.accent(`› ${excerpt(text)}`)];
      return dialog(rows, keys, width);
    },
  }));
}

export function pickSnapshot(
  ui: Ui,
  points: RewindPoint[],
  start: RewindPoint,
): Promise<Picked<RewindPoint> | undefined> {
  // The start of an id is its time, which conversations of the same minute share.
  const owner = (thread: string) => (thread === ui.thread.id ? "this one" : thread.slice(-8));
  return choose<Picked<RewindPoint>>(ui, {
    title: "Restore the files",
    subtitle: "Each snapshot is the folder just before a message. Newest first.",
    initialIndex: points.indexOf(start),
    choices: points.map((point) => ({
      value: { value: point },
      label: `${`#${point.number}`.padEnd(4)} ${owner(point.thread).padEnd(8)}  ${truncate(excerpt(point.prompt), 32)}`,
      description: `${plural(point.changed, "file")} changed${point.isFilesOnly ? "; message rewound" : ""}`,
    })),
    hints: [[STEPS_KEY, "steps"]],
    shortcut: (data) =>
      strokeOf(data) === STEPS_KEY ? (picked, close) => close({ ...picked, wantsSteps: true }) : undefined,
  });
}

export function pickStep(
  ui: Ui,
  number: number,
  steps: RewindStep[],
  start: RewindStep,
): Promise<RewindStep | undefined> {
  return choose(ui, {
    title: `Go back to before a step of turn ${number}`,
    subtitle: "The earlier steps stay, and so does the conversation.",
    initialIndex: steps.indexOf(start),
    choices: steps.map((step) => ({
      value: step,
      label: truncate(capitalized(excerpt(step.cause)), 44),
      description: listPaths(step.paths, 2) || "no files",
    })),
  });
}
