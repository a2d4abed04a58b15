// Runs a file's tests where there is no network but a loopback of their own, so fixed ports are free and nothing leaves.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { PACKAGE } from "./box.ts";

const TIME_LIMIT_MS = 240_000;

export const IS_OFFLINE = Boolean(process.env.CODEX_TEST_OFFLINE);

/** Starts Bun with these arguments in a network of its own. Whatever it starts ends with it. */
export function startOffline(args, options) {
  const inside = ["--dev-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc", "--die-with-parent"];
  const command = [join(PACKAGE, "codex-resources/bwrap"), ...inside, process.execPath, ...args];
  return Bun.spawn(command, { env: { ...process.env, CODEX_TEST_OFFLINE: "1" }, stdout: "inherit", ...options });
}

export function offline(file, defineTests) {
  if (IS_OFFLINE) return defineTests();
  test(
    "its tests pass in a network of their own",
    async () => {
      const child = startOffline(["test", "--timeout=60000", file], { stderr: "pipe", timeout: TIME_LIMIT_MS });
      const [report, status] = await Promise.all([child.stderr.text(), child.exited]);
      expect(status, report).toBe(0);
    },
    TIME_LIMIT_MS,
  );
}
