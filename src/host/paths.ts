import { lstatSync, readlinkSync } from "node:fs";
import { basename, dirname, isAbsolute, join, parse, sep } from "node:path";
import { UserError } from "./errors.ts";
import { windowsPathKey } from "./windows/paths.ts";
import { spelledAsOnDisk } from "./windows/real-path.ts";

const MAX_LINKS = 40;

interface PathSyntax {
  separators: RegExp;
  key(path: string): string;
  onDisk(path: string): string;
}

const syntax: PathSyntax =
  process.platform === "win32"
    ? { separators: /[\\/]/, key: windowsPathKey, onDisk: spelledAsOnDisk }
    : { separators: /\//, key: (path) => path, onDisk: (path) => path };

/** A key that is equal for all spellings of one absolute path, which on Windows may differ in case. */
export const pathKey: (path: string) => string = syntax.key;

/** `folder` itself counts as inside. Both paths are absolute and normalised. */
export function isInside(path: string, folder: string): boolean {
  const inner = pathKey(path);
  const outer = pathKey(folder);
  return inner === outer || inner.startsWith(outer.endsWith(sep) ? outer : outer + sep);
}

export const expandHome = (path: string, home: string): string => path.replace(/^~(?=$|[/\\])/, () => home);

/** `folder`, then each folder above it up to the root. */
export function ancestors(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [folder, ...ancestors(parent)];
}

function linkTarget(path: string): string | undefined {
  try {
    // Most names are no links, and asking first is far cheaper than an exception.
    return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : undefined;
  } catch {
    return undefined;
  }
}

function followLinks(path: string, targetOf: typeof linkTarget): string {
  let resolved = parse(path).root;
  const pending = path.slice(resolved.length).split(syntax.separators);
  for (let links = 0, name = pending.shift(); name !== undefined; name = pending.shift()) {
    const next = join(resolved, name);
    const target = targetOf(next);
    if (target === undefined) {
      resolved = next;
      continue;
    }
    if (++links > MAX_LINKS) throw new UserError(`${path} is a loop of symbolic links.`);
    if (isAbsolute(target)) resolved = parse(target).root;
    pending.unshift(...target.slice(parse(target).root.length).split(syntax.separators));
  }
  return syntax.onDisk(resolved);
}

/** Where a write to an absolute path would land: every link is followed, dangling ones too, and the rest need not exist. */
export const resolveLinks = (path: string): string => followLinks(path, linkTarget);

/** A `resolveLinks` for many paths at one moment. It asks the disk about each name only once. */
export function linkResolver(): typeof resolveLinks {
  const targets = new Map<string, string | undefined>();
  return (path) => followLinks(path, (name) => targets.getOrInsertComputed(name, linkTarget));
}

/** The real path of the name itself, even if it is a link. */
export function resolveFolder(path: string): string {
  const name = join(resolveLinks(dirname(path)), basename(path));
  return linkTarget(name) === undefined ? syntax.onDisk(name) : name;
}
