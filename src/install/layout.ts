// Where the rest of the package lies, relative to the executable in its bin/.
import { devNull } from "node:os";
import { join } from "node:path";
import type { Host } from "../host/host.ts";

/** A copy that codEx starts gets no home. The real $CODEX_HOME may hold a .env, and the user may have no home. */
export const HOMELESS = { HOME: devNull, CODEX_HOME: devNull };

/** An update may have replaced the file, but this name always means the program that is running. */
export function ownExecutable({ platform, executable }: Host): string {
  return platform === "linux" && executable === process.execPath ? "/proc/self/exe" : executable;
}

export function packageFolder(host: Host): string {
  return join(host.executable, "../..");
}

/** The folder of programs that go on the PATH of the model's commands. */
export function bundledPathDir(host: Host): string {
  return join(packageFolder(host), "codex-path");
}

export function bundledResource(host: Host, name: string): string {
  return join(packageFolder(host), "codex-resources", name);
}
