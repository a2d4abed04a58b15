// How the command line names what to review.

import { UserError } from "../../host/errors.ts";
import type { ReviewTarget } from "../../protocol/workspace.ts";
import { type Flags, type FlagValues, UsageError } from "../command.ts";
import { readPrompt } from "./prompt.ts";

export const reviewFlags = {
  uncommitted: { type: "boolean", description: "Review the staged, unstaged and untracked changes" },
  base: { type: "string", valueHint: "branch", description: "Review what has changed since this branch was left" },
  commit: { type: "string", valueHint: "sha", description: "Review one commit" },
  title: { type: "string", description: "With --commit, its title" },
} as const satisfies Flags;

export async function reviewTarget(
  { uncommitted, base, commit, title }: FlagValues<typeof reviewFlags>,
  prompt: string | undefined,
): Promise<ReviewTarget> {
  const advice = "Give one of --uncommitted, --base, --commit and a prompt.";
  if ([uncommitted, base, commit, prompt].filter((given) => given !== undefined).length > 1)
    throw new UsageError(advice);
  if (title !== undefined && commit === undefined) throw new UsageError("--title goes with --commit.");
  if (uncommitted) return { type: "uncommittedChanges" };
  if (base !== undefined) return { type: "baseBranch", branch: base };
  if (commit !== undefined) return { type: "commit", sha: commit, title };
  if (prompt !== undefined) return { type: "custom", instructions: await readPrompt(prompt) };
  throw new UserError(`There is nothing to review. ${advice}`);
}
