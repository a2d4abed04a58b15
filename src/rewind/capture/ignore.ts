// Git's ignore rules, without Git. Patterns and paths are both bytes, as they are to Git.
import { lstatSync, readFileSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import ignore, { type Ignore } from "ignore";
import { MAX_DOCUMENT_MB, tooLarge } from "../../host/documents.ts";
import { readTextIfPresent } from "../../host/files.ts";
import { findRepository } from "../../host/git.ts";
import { ancestors, isInside } from "../../host/paths.ts";
import { childOf, foldersAbove, toBytePath } from "../names.ts";
import type { Trees } from "../store/trees.ts";
import type { Workspace } from "../workspace.ts";

export const IGNORE_FILE = ".gitignore";

/** An ignore file's lines, rewritten to start at the project's root, since one matcher must see every rule. */
function patternsOf(content: string, folder: string): string[] {
  const lines = content.replace(/^\xef\xbb\xbf/, "").split(/\r?(?:\n|$)/);
  const patterns = lines.filter((line) => !line.startsWith("#") && !/^!?\/? *$/.test(line));
  if (!folder) return patterns;
  const prefix = `/${folder.replace(/[\\*?[\]]/g, "\\$&")}/`;
  return patterns.map((line) => {
    const [negation, pattern] = line.startsWith("!") ? ["!", line.slice(1)] : ["", line];
    const isAnchored = pattern.replace(/\/? *$/, "").includes("/");
    return negation + prefix + (isAnchored ? pattern.replace(/^\//, "") : `**/${pattern}`);
  });
}

/** The rules in force in one folder. The matcher is built only if it is asked. */
export class IgnoreRules {
  private matcher: Ignore | undefined;

  /** `base` leads from the project's root to the workspace. `key` is equal for equal rules. */
  constructor(
    private readonly base: string,
    private readonly files: [folder: string, content: string][] = [],
    readonly key: string = "",
  ) {}

  /** Returns these rules plus the ignore file of a workspace folder. */
  and(folder: string, content: string): IgnoreRules {
    const file: [string, string] = [folder ? childOf(this.base, folder) : this.base, content];
    return new IgnoreRules(this.base, [...this.files, file], String(Bun.hash(JSON.stringify([this.key, file]))));
  }

  ignores(path: string, isFolder: boolean): boolean {
    if (this.files.length === 0) return false;
    this.matcher ??= ignore({ ignorecase: false, allowRelativePaths: true }).add(
      this.files.flatMap(([folder, content]) => patternsOf(content, folder)),
    );
    return this.matcher.ignores(childOf(this.base, path) + (isFolder ? "/" : ""));
  }

  /** Returns these rules relative to a folder of the workspace. */
  from(folder: string): IgnoreRules {
    return new IgnoreRules(folder, this.files, this.key);
  }
}

/** Like Git, this treats an unreadable file as empty, and follows no link in the working tree. */
export function readIgnoreFile(path: string | Buffer, isInTree = true): string {
  try {
    const stats = (isInTree ? lstatSync : statSync)(path, { throwIfNoEntry: false });
    if (!stats?.isFile()) return "";
    if (stats.size <= MAX_DOCUMENT_MB * 2 ** 20) return readFileSync(path, "latin1");
  } catch {
    return "";
  }
  throw tooLarge(`${path}`);
}

function globalIgnoreFile({ home, configHome }: Workspace): string {
  const configs = [join(home, ".gitconfig"), join(configHome, "git/config")].map(readTextIfPresent).join("\n");
  const named = configs.match(/^\s*excludesfile\s*=\s*"?([^"#;\r\n]+)/im)?.[1]?.trim();
  return named ? resolve(home, named.replace(/^~\//, "")) : join(configHome, "git/ignore");
}

/** The rules that reach the workspace from outside it: the user's, the repository's and those of parent folders. */
export function outerRules(workspace: Workspace): IgnoreRules {
  const { root, projectRoot } = workspace;
  const within = (folder: string) => toBytePath(relative(projectRoot, folder));
  const repository = findRepository(projectRoot);
  const commonDir =
    repository && (repository.mainRoot === repository.root ? repository.gitDir : join(repository.mainRoot, ".git"));
  const parents = ancestors(root).filter((folder) => folder !== root && isInside(folder, projectRoot));
  const sources = [
    ["", globalIgnoreFile(workspace), false] as const,
    ...(commonDir ? [["", join(commonDir, "info/exclude"), false] as const] : []),
    ...parents.reverse().map((folder) => [within(folder), join(folder, IGNORE_FILE), true] as const),
  ];
  let rules = new IgnoreRules("");
  for (const [folder, path, isInTree] of sources) {
    const content = readIgnoreFile(path, isInTree);
    if (content) rules = rules.and(folder, content);
  }
  // Someone who works inside an ignored folder does not mean all their work to be ignored.
  return root !== projectRoot && rules.ignores(within(root), true) ? new IgnoreRules("") : rules.from(within(root));
}

/** Tells whether the ignore files that a snapshot holds ignore a path. */
export function ignoredIn(
  trees: Trees,
  snapshot: string,
  outer: IgnoreRules,
): (path: string, isFolder: boolean) => boolean {
  const byFolder = new Map<string, IgnoreRules>();
  const enter = (rules: IgnoreRules, folder: string) =>
    byFolder.getOrInsertComputed(folder, () => {
      const file = trees.at(snapshot, childOf(folder, IGNORE_FILE));
      return file?.kind === "file" ? rules.and(folder, trees.objects.read(file.object).toString("latin1")) : rules;
    });
  return (path, isFolder) => ["", ...foldersAbove(path)].reduce(enter, outer).ignores(path, isFolder);
}
