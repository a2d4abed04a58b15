// The mounts that are made inside the sandbox, after bubblewrap has built it. Bubblewrap cannot mount on a link, and it
// rereads all mounts for each one that it adds, so that hundreds of denied files would take it seconds.
import { constants } from "node:fs";
import { O_CLOEXEC, O_PATH } from "../libc.ts";
import { type Call, LAST_RESULT, type Step, words, writeText } from "./call-list.ts";

/** `pin` only keeps a name from being moved or removed. */
export interface LateMount {
  path: string;
  kind: "pin" | "pin link" | "read" | "hide file" | "hide folder";
}

/** The exit status that says a path has changed since it was found, which is no fault of the sandbox. */
export const PATH_CHANGED = 125;

const HIDDEN_FILE = "/dev/.hidden-file";
const HIDDEN_FOLDER = "/dev/.hidden-folder";
const MS_BIND = 0x1000;
const MS_REC = 0x4000;
export const MS_REMOUNT = 0x20;
/** Read-only, nosuid, nodev and noexec. The kernel refuses a remount that would lift any of these. */
const MS_STRICTEST = 0xf;
const CLONE_NEWNS = 0x20000;
const CLONE_NEWUSER = 0x10000000;
const PR_CAPBSET_DROP = 24;
const CAPABILITY_VERSION = 0x20080522;
const CAPABILITY_COUNT = 64;

/** What bubblewrap must provide for these mounts. */
export const LATE_MOUNT_OPTIONS = [
  ...["--cap-add", "CAP_SYS_ADMIN", "--cap-add", "CAP_SETFCAP"],
  ...["--ro-bind", "/dev/null", HIDDEN_FILE],
  ...["--perms", "0111", "--tmpfs", HIDDEN_FOLDER, "--remount-ro", HIDDEN_FOLDER],
];

function callsFor({ path, kind }: LateMount, spare: number): Call[] {
  const bind = (source: string, target: string): Call => ["mount", source, target, 0, MS_BIND | MS_REC, 0];
  switch (kind) {
    case "pin":
      return [bind(path, path)];
    case "read":
      return [bind(path, path), ["mount", 0, path, 0, MS_REMOUNT | MS_BIND | MS_STRICTEST, 0]];
    case "hide file":
      return [bind(HIDDEN_FILE, path)];
    case "hide folder":
      return [bind(HIDDEN_FOLDER, path)];
    case "pin link":
      return [
        ["open", path, O_PATH | O_CLOEXEC | constants.O_NOFOLLOW],
        ["dup3", LAST_RESULT, spare, O_CLOEXEC],
        bind(`/proc/self/fd/${spare}`, `/proc/self/fd/${spare}`),
      ];
  }
}

/**
 * The sandbox's first process does not have these mounts. A user namespace of its own keeps the command from looking
 * through that process's eyes, as it could with /proc/1/root.
 */
function dropPrivileges(): Step[] {
  const set = (file: string, text: string): Call[] => [
    ["open", `/proc/self/${file}`, constants.O_WRONLY | O_CLOEXEC],
    writeText(LAST_RESULT, text),
  ];
  const asItself = (id: number | undefined) => `${id} ${id} 1`;
  const maps = [...set("uid_map", asItself(process.getuid?.())), ...set("gid_map", asItself(process.getgid?.()))];
  const failure = "Not permitted to drop privileges.";
  return [
    { calls: [["unshare", CLONE_NEWUSER], ...maps], failure },
    // The numbers past the kernel's last capability fail.
    { calls: Array.from({ length: CAPABILITY_COUNT }, (_, number): Call => ["prctl", PR_CAPBSET_DROP, number]) },
    { calls: [["capset", words(CAPABILITY_VERSION), words(0, 0, 0)]], failure },
  ];
}

/** `mounts` come parents first. `spare` is a descriptor that is not in use. */
export function lateMountSteps(mounts: LateMount[], spare: number): Step[] {
  if (mounts.length === 0) return [];
  return [
    { calls: [["unshare", CLONE_NEWNS]], failure: "Not permitted to make a mount namespace." },
    ...mounts.map((mount) => ({
      calls: callsFor(mount, spare),
      failure: `Cannot protect ${mount.path}, so the command did not run. If it has just changed, try again.`,
      status: PATH_CHANGED,
    })),
    ...dropPrivileges(),
  ];
}
