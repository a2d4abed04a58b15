// What can be reviewed, and how it is put to the reviewer, who reads the changes for itself.
import { UserError } from "../../host/errors.ts";
import { currentBranch } from "../../host/git.ts";
import type { ReviewChoices, ReviewTarget } from "../../protocol/workspace.ts";
import type { ReadOnlyGit } from "../../workspace/git.ts";

const COMMITS_OFFERED = 100;
const ADVICE = "Say in words what to review.";

export interface ReviewRequest {
  /** The person sees the title, and the reviewer gets the task. */
  title: string;
  task: string;
}

async function ask(git: ReadOnlyGit, ...words: string[]): Promise<string> {
  return (await git.run(...words)).replaceAll("\r\n", "\n").trim();
}

async function commitNamed(git: ReadOnlyGit, name: string): Promise<string> {
  git.requireRepository(ADVICE);
  return ask(git, "rev-parse", "--verify", "--end-of-options", `${name}^{commit}`).catch((error: Error) => {
    throw new UserError(`Cannot find the branch or commit ${JSON.stringify(name)}. ${error.message}`);
  });
}

/** A local branch is often behind the one that it tracks, and the commits in between are not the author's. */
async function mergeBase(git: ReadOnlyGit, branch: string): Promise<string> {
  const tips = [await commitNamed(git, branch)];
  const upstream = await commitNamed(git, `${branch}@{upstream}`).catch(() => undefined);
  if (upstream) tips.push(upstream);
  return ask(git, "merge-base", "HEAD", ...tips).catch(() => {
    throw new UserError(`This branch has no commit in common with ${JSON.stringify(branch)}.`);
  });
}

export async function requestFor(git: ReadOnlyGit, target: ReviewTarget): Promise<ReviewRequest> {
  switch (target.type) {
    case "uncommittedChanges": {
      git.requireRepository(ADVICE);
      const title = "Review the uncommitted changes";
      return { title, task: `${title}: staged, unstaged and untracked.` };
    }
    case "baseBranch": {
      const title = `Review the changes against ${target.branch}`;
      return { title, task: `${title}. \`git diff ${await mergeBase(git, target.branch)}\` shows them.` };
    }
    case "commit": {
      const sha = await commitNamed(git, target.sha);
      // The title is stored as the person's own words, and anyone can write a commit's subject.
      const title = `Review commit ${sha.slice(0, 7)}`;
      return { title, task: `${title}${target.title ? `: ${target.title}` : ""}\n\`git show ${sha}\` shows it.` };
    }
    case "custom":
      if (!target.instructions.trim()) throw new UserError("Say what to review.");
      return { title: `Review: ${target.instructions.trim()}`, task: target.instructions };
  }
}

export async function reviewChoices(git: ReadOnlyGit): Promise<ReviewChoices> {
  const current = currentBranch(git.requireRepository(ADVICE));
  const [branches, log] = await Promise.all([
    ask(git, "for-each-ref", "--sort=-committerdate", "--format=%(refname:short)", "refs/heads"),
    ask(git, "log", "--no-show-signature", `-${COMMITS_OFFERED}`, "--format=%H %s", "--ignore-missing", "HEAD", "--"),
  ]);
  return {
    branches: branches.split("\n").filter((name) => name && name !== current),
    commits: [...log.matchAll(/^(\w+) (.*)$/gm)].map(([, sha = "", title = ""]) => ({ sha, title })),
  };
}
