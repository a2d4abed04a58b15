// A reviewer's answer, put into words for the person. No finding is dropped: what cannot be read is shown as it came.
import { relative } from "node:path";
import * as v from "valibot";
import { parseJsonAs } from "../../host/lenient.ts";
import { isInside } from "../../host/paths.ts";

const Finding = v.object({
  title: v.string(),
  body: v.nullish(v.string(), ""),
  priority: v.nullish(v.number()),
  code_location: v.nullish(
    v.object({
      absolute_file_path: v.string(),
      line_range: v.nullish(v.object({ start: v.number(), end: v.number() })),
    }),
  ),
});

const Verdict = v.object({
  findings: v.array(Finding),
  overall_correctness: v.nullish(v.string(), ""),
  overall_explanation: v.nullish(v.string(), ""),
});

type Finding = v.InferOutput<typeof Finding>;

interface Folders {
  cwd: string;
  projectRoot: string;
}

function locationOf(place: NonNullable<Finding["code_location"]>, chat?: Folders): string {
  const { absolute_file_path: path, line_range: range } = place;
  const lines = range ? `:${range.start}${chat && range.end === range.start ? "" : `-${range.end}`}` : "";
  if (!chat) return path + lines;
  return `\`${isInside(path, chat.projectRoot) ? relative(chat.cwd, path) : path}${lines}\``;
}

function describe({ title, body, priority, code_location: place }: Finding, chat?: Folders): string {
  const rank = typeof priority === "number" && !/^\[P\d\]/.test(title) ? `[P${priority}] ` : "";
  const heading = `- ${rank}${title}${place ? ` — ${locationOf(place, chat)}` : ""}`;
  return `${heading}\n${body.replace(/^(?=.)/gm, "  ")}`.trimEnd();
}

/** For the chat, the project's paths are relative, and all are code, since Markdown would make `__init__.py` bold. */
export function renderVerdict(answer: string, chat?: Folders): string {
  const verdict = parseJsonAs(Verdict, answer.slice(answer.search(/\{\s*"/), answer.lastIndexOf("}") + 1));
  if (!verdict) return answer;
  const { findings, overall_correctness, overall_explanation } = verdict;
  const paragraphs = [
    overall_explanation.trim() || overall_correctness,
    ...findings.map((finding) => describe(finding, chat)),
  ];
  return paragraphs.filter(Boolean).join("\n\n") || "No findings.";
}
