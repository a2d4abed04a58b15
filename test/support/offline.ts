// Runs a file's tests where there is no network but a loopback of their own, so fixed ports are free and nothing leaves.
import { expect, test } from "bun:test";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { Box, PACKAGE } from "./box.ts";

const TIME_LIMIT_MS = 240_000;

export const IS_OFFLINE = Boolean(process.env.CODEX_TEST_OFFLINE);

/** Whatever is started inside ends with it, but a sandbox may then be unable to mount its own /proc. */
const OWN_PROCESSES = ["--unshare-pid", "--proc", "/proc"];

/** Starts Bun with these arguments in a network of its own. `confinement` holds more flags for bubblewrap. */
export function startOffline(args, { confinement = [], ...options }) {
  const inside = ["--dev-bind", "/", "/", "--unshare-net", ...confinement, "--die-with-parent"];
  const command = [join(PACKAGE, "codex-resources/bwrap"), ...inside, process.execPath, ...args];
  return Bun.spawn(command, { env: { ...process.env, CODEX_TEST_OFFLINE: "1" }, stdout: "inherit", ...options });
}

/**
 * `hosts` replaces /etc/hosts there, and each address in `routes` leads to the loopback. Those tests run as root.
 * `usesSandbox` gives the tests no processes of their own. With `isListed`, they are named even when all of them pass.
 */
export function offline(file, defineTests, { hosts, routes = [], usesSandbox = false, isListed = false } = {}) {
  if (IS_OFFLINE) {
    for (const range of routes) execFileSync("ip", ["route", "add", "local", range, "dev", "lo"]);
    return defineTests();
  }
  test(
    "its tests pass in a network of their own",
    async () => {
      const asRoot = ["--unshare-user", "--uid", "0", "--gid", "0", "--cap-add", "ALL"];
      const processes = usesSandbox ? [] : OWN_PROCESSES;
      const confinement = hosts ? [...asRoot, "--ro-bind", new Box().write("hosts", hosts), "/etc/hosts"] : processes;
      const child = startOffline(["test", "--timeout=60000", file], {
        confinement,
        stderr: "pipe",
        timeout: TIME_LIMIT_MS,
      });
      const [report, status] = await Promise.all([child.stderr.text(), child.exited]);
      expect(status, report).toBe(0);
      if (isListed) console.error(report.replace(/^/gm, "  "));
    },
    TIME_LIMIT_MS,
  );
}
