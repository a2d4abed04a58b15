// What a policy comes to on Windows: the folders that a write-restricted token may write in, and the parts of them that
// it may not. Reading and the network are beyond such a token.
import { dirname } from "node:path";
import type { Settings } from "../../config/schema.ts";
import { AccessMap } from "../access-map.ts";
import { SandboxUnavailable } from "../errors.ts";
import type { SandboxPolicy } from "../policy.ts";

export interface Confinement {
  writable: string[];
  /** The read-only paths inside the writable folders. They need not exist. */
  kept: string[];
  /** Links that a command could otherwise replace. */
  links: string[];
  privateDesktop: boolean;
}

export function unavailable(reason: string): SandboxUnavailable {
  return new SandboxUnavailable(`There is no sandbox for this command, so it did not run: ${reason}`);
}

export function planConfinement(policy: SandboxPolicy, settings: Settings["windows"]): Confinement {
  if (settings.sandbox !== "unelevated") {
    // Codex's other two sandboxes confine more, so the weaker one must not take their place unasked.
    const state = settings.sandbox ? `codEx has no "${settings.sandbox}" sandbox` : "the Windows sandbox is off";
    throw unavailable(
      `${state}. sandbox = "unelevated" under [windows] in config.toml turns on one that stops ` +
        "writing outside the workspace, but not deleting, reading or the network.",
    );
  }
  if (policy.limitsReading) {
    throw unavailable("the permission profile hides files, and the Windows sandbox cannot stop reading.");
  }
  const map = new AccessMap(policy);
  const isInWritable = (path: string) => map.at(dirname(path)) === "write";
  const ruled = [...map.rules.keys()].sort();
  const writable = ruled.filter((path) => map.at(path) === "write");
  if (writable.some((path) => dirname(path) === path)) {
    throw unavailable("a whole drive is writable, and the permissions of all its files would have to change.");
  }
  return {
    writable,
    kept: ruled.filter((path) => map.at(path) !== "write" && isInWritable(path)),
    links: [...map.links].filter(isInWritable),
    privateDesktop: settings.sandbox_private_desktop,
  };
}
