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

function describe(
  { title, body, priority, code_location: place }: v.InferOutput<typeof Finding>,
  cwd?: string,
): string {
  const rank = typeof priority === "number" && !/^\[P\d\]/.test(title) ? `[P${priority}] ` : "";
  const lines = place?.line_range ? `:${place.line_range.start}-${place.line_range.end}` : "";
  const path = place?.absolute_file_path ?? "";
  const heading = `- ${rank}${title}${place ? ` — ${cwd && isInside(path, cwd) ? relative(cwd, path) : path}${lines}` : ""}`;
  return `${heading}\n${body.replace(/^(?=.)/gm, "  ")}`.trimEnd();
}

/** With `cwd`, the paths inside it are relative. */
export function renderVerdict(answer: string, cwd?: string): string {
  const verdict = parseJsonAs(Verdict, answer.slice(answer.search(/\{\s*"/), answer.lastIndexOf("}") + 1));
  if (!verdict) return answer;
  const { findings, overall_correctness, overall_explanation } = verdict;
  const paragraphs = [
    overall_explanation.trim() || overall_correctness,
    ...findings.map((finding) => describe(finding, cwd)),
  ];
  return paragraphs.filter(Boolean).join("\n\n") || "No findings.";
}
