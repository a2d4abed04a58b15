// Lets a command use the Unix sockets that it has made, and no others. A read-only mount does not stop a connection, so
// on a kernel without this part of Landlock the seccomp filter refuses Unix sockets altogether.
import { dlopen } from "bun:ffi";
import { closeSync } from "node:fs";
import { lazy } from "../../host/lazy.ts";
import { O_CLOEXEC, O_PATH } from "../libc.ts";
import { LAST_RESULT, type Step, SYSTEM_CALLS, words } from "./call-list.ts";

const RESOLVE_UNIX = 1 << 16;
/** Any ruleset forbids moving a file to another folder, unless one of its rules allows that. */
const REFER = 1 << 13;
const RULE_PATH_BENEATH = 1;
const HANDLED = words(RESOLVE_UNIX | REFER);

export const canCloseHostSockets = lazy((): boolean => {
  const { syscall } = dlopen("libc.so.6", { syscall: { args: ["i64", "ptr", "u64", "u64"], returns: "i32" } }).symbols;
  const ruleset = syscall(SYSTEM_CALLS.landlock_create_ruleset, HANDLED, HANDLED.length, 0);
  if (ruleset >= 0) closeSync(ruleset);
  return ruleset >= 0;
});

/** `spare` and the number after it are descriptors that are not in use. */
export function closeHostSockets(spare: number): Step {
  const root = spare + 1;
  return {
    calls: [
      ["landlock_create_ruleset", HANDLED, HANDLED.length, 0],
      ["dup3", LAST_RESULT, spare, O_CLOEXEC],
      ["open", "/", O_PATH | O_CLOEXEC],
      ["dup3", LAST_RESULT, root, O_CLOEXEC],
      ["landlock_add_rule", spare, RULE_PATH_BENEATH, words(REFER, root), 0],
      ["landlock_restrict_self", spare, 0],
    ],
    failure: "Not permitted to close the machine's Unix sockets.",
  };
}
