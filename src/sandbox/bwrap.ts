// The packaged programs that build a sandbox. Each is checked once, and then run through its handle, so that what was
// checked is what runs.
import { closeSync, openSync, readFileSync } from "node:fs";
import { messageOf } from "../host/errors.ts";
import { readTextIfPresent } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { STAMP } from "../host/identity.ts";
import { bundledResource } from "../install/layout.ts";
import { SandboxUnavailable } from "./errors.ts";

/** The descriptor of each open, checked program, by the path that it was opened at. */
class CheckedPrograms extends Map<string, number> {}

function unavailable(reason: string, fix: string): SandboxUnavailable {
  return new SandboxUnavailable(`The sandbox cannot start, so the command did not run: ${reason}\n${fix}`);
}

function openProgram(host: Host, name: string): number {
  const path = bundledResource(host, name);
  return host.instances.of(CheckedPrograms).getOrInsertComputed(path, () => {
    try {
      const fd = openSync(path, "r");
      const digest = STAMP.digests?.[name];
      if (digest && Bun.SHA256.hash(readFileSync(fd), "hex") !== digest) {
        closeSync(fd);
        throw new Error(`${path} is not the file that was packaged with this codEx.`);
      }
      return fd;
    } catch (error) {
      throw unavailable(messageOf(error), "Install codEx again, keeping its folders together, and restart it.");
    }
  });
}

/** The descriptors of the two programs, which stay open for as long as this process lives. */
export function sandboxPrograms(host: Host): { bwrap: number; enter: number } {
  return { bwrap: openProgram(host, "bwrap"), enter: openProgram(host, "enter") };
}

/** The id of a sandbox's first process, from the file that bwrap was given as `--info-fd`. */
export function firstProcessIn(info: number): number {
  return JSON.parse(readFileSync(`/proc/self/fd/${info}`, "utf8"))["child-pid"];
}

function fixFor(stderr: string, host: Host): string {
  const setting = (name: string) => readTextIfPresent(`/proc/sys/${name.replace(".", "/")}`)?.trim();
  if (/unknown option/i.test(stderr)) return "Build codEx again with bubblewrap 0.10 or later, or install a release.";
  if (stderr && !/namespace|uid map|gid map|not permitted|permission denied/i.test(stderr)) {
    return "Check the paths that the permission profile names.";
  }
  if (setting("kernel.apparmor_restrict_unprivileged_userns") === "1") {
    const profile = `abi <abi/4.0>, profile codex-bwrap "${bundledResource(host, "bwrap")}" flags=(unconfined) { userns, }`;
    return `AppArmor restricts user namespaces. Put this line in /etc/apparmor.d/codex, then run \`sudo systemctl reload apparmor\`:\n  ${profile}`;
  }
  if (setting("kernel.unprivileged_userns_clone") === "0") {
    return "User namespaces are off. Turn them on with `sudo sysctl kernel.unprivileged_userns_clone=1`.";
  }
  if (setting("user.max_user_namespaces") === "0") {
    return "User namespaces are off. Turn them on with `sudo sysctl user.max_user_namespaces=15000`.";
  }
  return (
    "It needs user namespaces, which containers often forbid. Start the container with `--security-opt " +
    "seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`, or, if the " +
    "container is isolation enough, run codEx with `--sandbox danger-full-access`."
  );
}

/** The error for a bwrap that ended before the command began. */
export function failedToStart(stderr: string, host: Host): SandboxUnavailable {
  return unavailable(stderr.trim() || "bwrap failed.", fixFor(stderr, host));
}
