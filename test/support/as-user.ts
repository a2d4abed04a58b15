import { PACKAGE } from "./box.ts";

/** Runs a script as a user without privileges, in a view of the machine that `options` may change. */
export async function asUser(box, script, options = []) {
  const user = ["--unshare-user", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL", "--dev-bind", "/", "/"];
  const argv = [`${PACKAGE}/codex-resources/bwrap`, ...user, ...options, "--chdir", box.workspace, "sh", "-c", script];
  const child = Bun.spawn(argv, { env: { ...box.env, PATH: `${PACKAGE}/bin:${box.env.PATH}` }, stderr: "pipe" });
  const [stdout, stderr] = await Promise.all([child.stdout.text(), child.stderr.text()]);
  return { lines: stdout.trim().split("\n"), stderr };
}
