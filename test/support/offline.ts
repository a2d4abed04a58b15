// Runs a file's tests where there is no network but a loopback of their own, so fixed ports are free and nothing leaves.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { PACKAGE } from "./box.ts";

const TIME_LIMIT_MS = 240_000;

export function offline(file, defineTests) {
  if (process.env.CODEX_TEST_OFFLINE) return defineTests();
  const inside = ["--dev-bind", "/", "/", "--unshare-net", "--unshare-pid", "--proc", "/proc", "--die-with-parent"];
  const command = [
    join(PACKAGE, "codex-resources/bwrap"),
    ...inside,
    process.execPath,
    "test",
    "--timeout=60000",
    file,
  ];
  test(
    "its tests pass in a network of their own",
    async () => {
      const env = { ...process.env, CODEX_TEST_OFFLINE: "1" };
      const child = Bun.spawn(command, { env, stdout: "inherit", stderr: "pipe", timeout: TIME_LIMIT_MS });
      const [report, status] = await Promise.all([child.stderr.text(), child.exited]);
      expect(status, report).toBe(0);
    },
    TIME_LIMIT_MS,
  );
}
