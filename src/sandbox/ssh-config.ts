// ssh refuses an included file of its system configuration unless root or the user owns it. In a user namespace, root's
// files belong to nobody, so the sandbox shows copies that belong to the user.
import { readFileSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { decodeText, listFolder } from "../host/files.ts";
import { resolveLinks } from "../host/paths.ts";
import { entryAt } from "./access-map.ts";

const FOLDER = "/etc/ssh";

function includedBy(config: Uint8Array): string[] {
  const lines = decodeText(config).matchAll(/^[ \t]*include[ \t=]+(.+)$/gim);
  return [...lines]
    .flatMap(([, patterns = ""]) => patterns.replaceAll('"', "").trim().split(/\s+/))
    .map((pattern) => resolve(FOLDER, pattern))
    .flatMap((pattern) => {
      const glob = new Bun.Glob(basename(pattern));
      return listFolder(dirname(pattern)).flatMap((name) => (glob.match(name) ? resolve(dirname(pattern), name) : []));
    });
}

/** The content of each file that ssh would accept outside the sandbox, by its real path. */
export function sshConfigFiles(): Map<string, Uint8Array> {
  const files = new Map<string, Uint8Array>();
  const paths = new Set(process.getuid?.() === 0 ? [] : [resolveLinks(`${FOLDER}/ssh_config`)]);
  for (const path of paths) {
    const entry = entryAt(path);
    const isTrustedAndPublic = entry?.isFile() && entry.uid === 0 && (entry.mode & 0o026) === 0o004;
    if (!isTrustedAndPublic) continue;
    try {
      const content = readFileSync(path);
      files.set(path, content);
      for (const included of includedBy(content)) paths.add(resolveLinks(included));
    } catch {
      // ssh cannot read this folder either.
    }
  }
  return files;
}
