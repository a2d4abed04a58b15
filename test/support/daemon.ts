import { afterTest } from "./cleanup.ts";

/** Runs `codex app-server daemon …` and returns its report. Any daemon of the box is stopped when the test ends. */
export function daemonOf(box) {
  const daemon = async (...args) => JSON.parse((await box.run(["app-server", "daemon", ...args])).stdout);
  afterTest(
    () => Bun.spawn([box.executable, "app-server", "daemon", "stop"], { env: box.env, stdout: "ignore" }).exited,
  );
  return daemon;
}

/** Stores a thread of one turn, and returns its id. */
export async function storedThread(box, prompt = "the first prompt") {
  const { stdout } = await box.turn([], { prompt, args: ["--json"] });
  return JSON.parse(stdout.split("\n")[0]).thread_id;
}
