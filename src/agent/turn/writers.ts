// Describes to rewind the commands and calls that can write to the folders which it covers.
import { sep } from "node:path";
import { isInside } from "../../host/paths.ts";
import type { Writer } from "../../rewind/turn/tracker.ts";
import { accessTo, type SandboxPolicy } from "../../sandbox/policy.ts";
import type { CommandRequest } from "../../shell/terminals.ts";

export function canWriteTo(folders: string[], sandbox: SandboxPolicy | undefined): boolean {
  if (!sandbox || sandbox.unrestricted) return true;
  const holdsWritableRoot = (folder: string) => sandbox.writableRoots.some((root) => isInside(root, folder));
  return folders.some(holdsWritableRoot) || folders.some((folder) => accessTo(sandbox, folder) === "write");
}

export function commandWriter(owner: string, { script, sandbox }: Pick<CommandRequest, "script" | "sandbox">): Writer {
  const isOpen = !sandbox || sandbox.unrestricted;
  return {
    label: script,
    owner,
    // With neither the network nor the proxy, a command reaches no program that codEx does not follow.
    isConfined: !isOpen && !sandbox.network && !sandbox.proxy,
    mayUseGit: isOpen || sandbox.writableRoots.some((root) => root.split(sep).includes(".git")),
  };
}

/** An MCP server or a hook runs outside any sandbox. */
export function outsideWriter(owner: string, label: string): Writer {
  return { label, owner, isConfined: false, mayUseGit: true };
}
