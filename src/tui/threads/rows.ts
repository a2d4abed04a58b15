// How the picker draws a stored thread.

import { dateAndTime } from "../../host/local-time.ts";
import type { Turn } from "../../protocol/items.ts";
import type { ThreadSummary } from "../../protocol/threads.ts";
import { textOf } from "../input.ts";
import { clean, indent, justify, oneLine, selectedRow, shortPath, truncate, wrap, wrapAfter } from "../text.ts";
import { style } from "../theme.ts";

const UNITS = Object.entries({ d: 86_400, h: 3600, m: 60 });
const MARGIN = " ".repeat(12);

function age(time: number): string {
  const seconds = Date.now() / 1000 - time;
  const [unit, length] = UNITS.find(([, length]) => seconds >= length) ?? [];
  return length ? `${Math.floor(seconds / length)}${unit} ago` : "now";
}

export const titleOf = ({ name, preview }: ThreadSummary): string => oneLine(name ?? preview);

interface RowOptions {
  selected: boolean;
  expanded?: boolean;
  comfortable?: boolean;
  showsFolder: boolean;
  time: "createdAt" | "updatedAt";
}

export function threadRows(thread: ThreadSummary, options: RowOptions, width: number): string[] {
  const { id, cwd, branch, preview } = thread;
  const time = style.dim(age(thread[options.time]).padEnd(9));
  const row = `${options.selected ? "›" : " "} ${time} ${titleOf(thread)}`;
  const folder = options.showsFolder && !options.comfortable ? truncate(shortPath(cwd), Math.floor(width / 3)) : "";
  const first = justify(row, style.dim(folder), width - 2);
  const rows = [options.selected ? selectedRow(first, width) : first];
  if (options.selected && options.expanded) {
    const created = dateAndTime(new Date(thread.createdAt * 1000));
    const updated = dateAndTime(new Date(thread.updatedAt * 1000));
    const facts = { id, created, updated, folder: shortPath(cwd), branch, message: preview };
    for (const [label, text] of Object.entries(facts)) {
      if (text) rows.push(...wrapAfter(MARGIN + style.dim(label.padEnd(9)), oneLine(text), width - 2));
    }
  } else if (options.comfortable) {
    rows.push(MARGIN + style.dim([shortPath(cwd), ...(branch ? [oneLine(branch)] : [])].join(" · ")));
  }
  return options.comfortable ? [...rows, ""] : rows;
}

/** The messages of the person and the model, without the tool calls between them. */
export function dialogueRows(turns: Turn[], width: number): string[] {
  return turns
    .flatMap((turn) => turn.items)
    .flatMap((item) => {
      if (item.type === "agentMessage") return [...wrapAfter(style.dim("• "), clean(item.text), width), ""];
      if (item.type !== "userMessage") return [];
      return [...indent(wrap(clean(textOf(item.content)), width - 2).map(style.bold), "› "), ""];
    });
}
