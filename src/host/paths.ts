import { readlinkSync } from "node:fs";
import { dirname, isAbsolute, join, parse, sep } from "node:path";
import { UserError } from "./errors.ts";

const MAX_LINKS = 40;

/** True for `folder` itself and for everything below it. Both paths are absolute and normalised. */
export function isInside(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** `folder`, then each folder above it up to the root. */
export function ancestors(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [folder, ...ancestors(parent)];
}

function linkTarget(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch {
    return undefined;
  }
}

/** Where a write to an absolute path would land: every link is followed, dangling ones too, and the rest need not exist. */
export function resolveLinks(path: string): string {
  let resolved = parse(path).root;
  const pending = path.slice(resolved.length).split(sep);
  for (let links = 0, name = pending.shift(); name !== undefined; name = pending.shift()) {
    const next = join(resolved, name);
    const target = linkTarget(next);
    if (target === undefined) {
      resolved = next;
      continue;
    }
    if (++links > MAX_LINKS) throw new UserError(`${path} is a loop of symbolic links.`);
    if (isAbsolute(target)) resolved = parse(target).root;
    pending.unshift(...target.slice(parse(target).root.length).split(sep));
  }
  return resolved;
}
