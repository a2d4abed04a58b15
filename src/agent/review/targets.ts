// What can be reviewed, and how it is put to the reviewer, who reads the changes for itself.
import { UserError } from "../../host/errors.ts";
import { currentBranch, findRepository, type Repository } from "../../host/git.ts";
import type { Host } from "../../host/host.ts";
import { powerShellJoin, shellJoin } from "../../host/quote.ts";
import type { ReviewChoices, ReviewTarget } from "../../protocol/workspace.ts";
import { git } from "../../workspace/diffs.ts";
import type { Thread } from "../thread/thread.ts";

const COMMITS_OFFERED = 100;

export interface ReviewRequest {
  /** For the person. */
  title: string;
  /** For the reviewer. */
  task: string;
}

function repositoryOf({ setup: { config } }: Thread): Repository {
  const repository = findRepository(config.cwd);
  if (repository) return repository;
  throw new UserError(`${config.cwd} is not in a Git repository. Say in words what to review.`);
}

async function ask(host: Host, thread: Thread, ...words: string[]): Promise<string> {
  const line = thread.setup.shell.flavour === "powershell" ? powerShellJoin(words) : shellJoin(words);
  return (await git(host, thread, repositoryOf(thread).root, line)).replaceAll("\r\n", "\n").trim();
}

async function commitNamed(host: Host, thread: Thread, name: string): Promise<string> {
  repositoryOf(thread);
  return ask(host, thread, "rev-parse", "--verify", "--end-of-options", `${name}^{commit}`).catch((error: Error) => {
    throw new UserError(`Cannot find the branch or commit ${JSON.stringify(name)}. ${error.message}`);
  });
}

/** A local branch is often behind the one that it tracks, and the commits in between are not the author's. */
async function mergeBase(host: Host, thread: Thread, branch: string): Promise<string> {
  const tips = [await commitNamed(host, thread, branch)];
  const upstream = await commitNamed(host, thread, `${branch}@{upstream}`).catch(() => undefined);
  if (upstream) tips.push(upstream);
  return ask(host, thread, "merge-base", "HEAD", ...tips).catch(() => {
    throw new UserError(`This branch has no commit in common with ${JSON.stringify(branch)}.`);
  });
}

export async function requestFor(host: Host, thread: Thread, target: ReviewTarget): Promise<ReviewRequest> {
  switch (target.type) {
    case "uncommittedChanges": {
      repositoryOf(thread);
      const title = "Review the uncommitted changes";
      return { title, task: `${title}: staged, unstaged and untracked.` };
    }
    case "baseBranch": {
      const title = `Review the changes against ${target.branch}`;
      return { title, task: `${title}. \`git diff ${await mergeBase(host, thread, target.branch)}\` shows them.` };
    }
    case "commit": {
      const sha = await commitNamed(host, thread, target.sha);
      // The title is stored as the person's own words, and anyone can write a commit's subject.
      const title = `Review commit ${sha.slice(0, 7)}`;
      return { title, task: `${title}${target.title ? `: ${target.title}` : ""}\n\`git show ${sha}\` shows it.` };
    }
    case "custom":
      if (!target.instructions.trim()) throw new UserError("Say what to review.");
      return { title: `Review: ${target.instructions.trim()}`, task: target.instructions };
  }
}

export async function reviewChoices(host: Host, thread: Thread): Promise<ReviewChoices> {
  const current = currentBranch(repositoryOf(thread));
  const [branches, log] = await Promise.all([
    ask(host, thread, "for-each-ref", "--sort=-committerdate", "--format=%(refname:short)", "refs/heads"),
    ask(
      host,
      thread,
      "log",
      "--no-show-signature",
      `-${COMMITS_OFFERED}`,
      "--format=%H %s",
      "--ignore-missing",
      "HEAD",
      "--",
    ),
  ]);
  return {
    branches: branches.split("\n").filter((name) => name && name !== current),
    commits: [...log.matchAll(/^(\w+) (.*)$/gm)].map(([, sha = "", title = ""]) => ({ sha, title })),
  };
}
