// Git's ignore rules, without Git. Patterns and paths are both bytes, as they are to Git.
import { lstatSync, readFileSync, statSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import ignore, { type Ignore } from "ignore";
import { MAX_DOCUMENT_MB, tooLarge } from "../../host/documents.ts";
import { readTextIfPresent } from "../../host/files.ts";
import { findRepository, type Repository } from "../../host/git.ts";
import { ancestors, expandHome, isInside } from "../../host/paths.ts";
import { commonDirOf } from "../git/index-file.ts";
import { absolutePath, childOf, foldersAbove, isOutside, shownPath, systemPath, toBytePath } from "../names.ts";
import type { Node } from "../store/nodes.ts";
import type { Objects } from "../store/objects.ts";
import type { Workspace } from "../workspace.ts";
import { TrackedPaths } from "./tracked.ts";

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

/** Returns a regular expression for at least every name that can end a path which the pattern matches. */
function lastNameOf(pattern: string): string {
  const name = (
    pattern
      .replace(/^!|\/? *$/g, "")
      .split("/")
      .at(-1) ?? ""
  )
    .replace(/^\\([#!])/, "$1")
    .replace(/\[[\w.]*-[\w.-]*\]/g, "?");
  if (!/^([\w.*?~#!$@+,=-]|\[\w+\])+$/.test(name)) return ".*";
  return name.replace(/[.$+]/g, "\\$&").replaceAll("?", ".").replace(/\*+/g, ".*");
}

/** The rules in force in one folder. The matcher is built only if it is asked. */
export class IgnoreRules {
  private matcher: Ignore | undefined;
  private candidates: RegExp | undefined;

  /** `base` leads from the project's root to the workspace. `key` is equal for equal rules. */
  constructor(
    private readonly base: string,
    readonly isTracked: (path: string) => boolean,
    private readonly files: [folder: string, content: string][] = [],
    readonly key: string = "",
  ) {}

  /** Returns these rules plus the ignore file of a workspace folder. */
  and(folder: string, content: string): IgnoreRules {
    if (!content) return this;
    const file: [string, string] = [folder ? childOf(this.base, folder) : this.base, content];
    const key = String(Bun.hash(JSON.stringify([this.key, file])));
    return new IgnoreRules(this.base, this.isTracked, [...this.files, file], key);
  }

  /** Whether a pattern matches the path. Git ignores it only if it is not tracked. */
  matches(path: string, isFolder: boolean): boolean {
    if (this.files.length === 0) return false;
    this.matcher ??= ignore({ ignorecase: false, allowRelativePaths: true }).add(this.patterns());
    return this.matcher.ignores(childOf(this.base, path) + (isFolder ? "/" : ""));
  }

  /** Does what `matches` does for the names in one folder. Most names are cleared by one test, not by every rule. */
  matcherIn(folder: string): (name: string, isFolder: boolean) => boolean {
    this.candidates ??= new RegExp(`^(?:${this.patterns().map(lastNameOf).join("|")})$`, "s");
    const { candidates } = this;
    const mayBeIgnored = folder !== "" && folder.split("/").some((name) => candidates.test(name));
    if (mayBeIgnored && this.matches(folder, true)) return () => true;
    return (name, isFolder) => candidates.test(name) && this.matches(childOf(folder, name), isFolder);
  }

  private patterns(): string[] {
    return this.files.flatMap(([folder, content]) => patternsOf(content, folder));
  }

  /** Returns these rules relative to a folder of the workspace. */
  from(folder: string): IgnoreRules {
    return new IgnoreRules(folder, this.isTracked, this.files, this.key);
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
  const configs = [join(configHome, "git/config"), join(home, ".gitconfig")].map(readTextIfPresent).join("\n");
  const named = [...configs.matchAll(/^\s*excludesfile\s*=\s*"?([^"#;\r\n]+)/gim)].at(-1)?.[1]?.trim();
  return named ? resolve(home, expandHome(named, home)) : join(configHome, "git/ignore");
}

/** The user's own ignore file and the repository's, which apply from `folder` down. */
function withExcludes(rules: IgnoreRules, folder: string, workspace: Workspace, repository?: Repository): IgnoreRules {
  const files = [globalIgnoreFile(workspace)];
  if (repository) files.push(join(commonDirOf(repository.gitDir), "info/exclude"));
  return files.reduce((sofar, file) => sofar.and(folder, readIgnoreFile(file, false)), rules);
}

/** The rules that reach the workspace from outside it: the user's, the repository's and those of parent folders. */
export function outerRules(workspace: Workspace, tracked: TrackedPaths): IgnoreRules {
  const { root, projectRoot } = workspace;
  const within = (folder: string) => toBytePath(relative(projectRoot, folder));
  const repository = findRepository(root);
  const inRepository = repository && toBytePath(relative(repository.root, root));
  const isTracked = (path: string) => !!repository && tracked.has(repository.gitDir, childOf(inRepository ?? "", path));
  const none = new IgnoreRules("", isTracked);
  const rules = ancestors(root)
    .filter((folder) => folder !== root && isInside(folder, projectRoot))
    .reduceRight(
      (sofar, folder) => sofar.and(within(folder), readIgnoreFile(join(folder, IGNORE_FILE))),
      withExcludes(none, "", workspace, repository),
    );
  // Someone who works inside an ignored folder does not mean all their work to be ignored.
  return root !== projectRoot && rules.matches(within(root), true) ? none : rules.from(within(root));
}

/** The rules at the top of a repository inside the workspace, where those of the outer repository stop. */
export function nestedRules(workspace: Workspace, tracked: TrackedPaths, folder: string): IgnoreRules | undefined {
  const root = join(workspace.root, shownPath(folder));
  const repository = findRepository(root);
  if (repository?.root !== root) return undefined;
  const isTracked = (path: string) => tracked.has(repository.gitDir, path.slice(folder.length + 1));
  return withExcludes(new IgnoreRules("", isTracked), folder, workspace, repository);
}

export type IgnoreTest = (path: string, isFolder: boolean) => boolean;

/** Tells whether Git would ignore a path, if the workspace's ignore files were those that `nodeAt` gives. */
export function ignoreTest(
  objects: Objects,
  workspace: Workspace,
  nodeAt: (path: string) => Node | undefined,
): IgnoreTest {
  const tracked = new TrackedPaths();
  const outer = outerRules(workspace, tracked);
  const byFolder = new Map<string, IgnoreRules>();
  const enter = (above: IgnoreRules, folder: string) =>
    byFolder.getOrInsertComputed(folder, () => {
      const rules = (folder && nodeAt(`${folder}/.git`) && nestedRules(workspace, tracked, folder)) || above;
      const file = nodeAt(childOf(folder, IGNORE_FILE));
      // An ignore file that ignores itself is in no snapshot, and no restore changes it.
      const onDisk = () => readIgnoreFile(systemPath(absolutePath(workspace.root, childOf(folder, IGNORE_FILE))));
      if (file?.kind === "unseen") return rules.and(folder, onDisk());
      return file?.kind === "file" ? rules.and(folder, objects.read(file.object).toString("latin1")) : rules;
    });
  return (path, isFolder) => {
    if (isOutside(path)) return false;
    const rules = ["", ...foldersAbove(path)].reduce(enter, outer);
    return rules.matches(path, isFolder) && !rules.isTracked(path);
  };
}
