// Starts a program that codEx talks to over its standard streams. It runs outside the sandbox, and neither it nor
// anything that it starts outlives codEx.
import { delimiter, isAbsolute, resolve } from "node:path";
import { UserError } from "../host/errors.ts";
import { isFolder } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import type { Program } from "../sandbox/confine.ts";
import { Guardian } from "./guardian.ts";
import { type PipedProcess, spawnPiped } from "./pipes.ts";
import { TREE_VARIABLE } from "./process-tree.ts";
import { helperFor } from "./windows/launch.ts";

type ServiceProgram = Pick<Program, "argv" | "cwd" | "env">;

export interface Service extends PipedProcess {
  stop(): Promise<void>;
}

function startOnLinux({ argv, cwd, env }: ServiceProgram, host: Host): Service {
  const guardian = new Guardian(host);
  try {
    const piped = spawnPiped(argv, { cwd, env: { ...env, [TREE_VARIABLE]: guardian.newTag() }, detached: true });
    guardian.watchSession(piped.child);
    return { ...piped, stop: () => guardian.close() };
  } catch (error) {
    void guardian.close();
    throw error;
  }
}

function startOnWindows(program: ServiceProgram, host: Host): Service {
  const { helper, options } = helperFor(
    { ...program, confinement: undefined, isCaptured: true, keepsErrorsApart: true },
    host,
  );
  const piped = spawnPiped(helper, { ...options, windowsHide: true });
  async function stop(): Promise<void> {
    piped.child.kill();
    await piped.child.exited;
  }
  return { ...piped, stop };
}

export function startService({ argv: [name = "", ...args], cwd, env }: ServiceProgram, host: Host): Service {
  if (!isFolder(cwd)) throw new UserError(`There is no folder ${cwd} to run ${name} in.`);
  // A relative entry of PATH would lead into the project.
  const PATH = (env.PATH ?? "").split(delimiter).filter(isAbsolute).join(delimiter);
  const path = Bun.which(/[\\/]/.test(name) ? resolve(cwd, name) : name, { PATH });
  if (!path) throw new UserError(`There is no program ${name}.`);
  return (host.platform === "win32" ? startOnWindows : startOnLinux)({ argv: [path, ...args], cwd, env }, host);
}
