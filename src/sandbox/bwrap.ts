// The packaged bubblewrap: checked once, then run through its handle, so that what was checked is what runs.
import { closeSync, openSync, readFileSync, readlinkSync } from "node:fs";
import { messageOf } from "../host/errors.ts";
import { readTextIfPresent } from "../host/files.ts";
import type { Host } from "../host/host.ts";
import { STAMP } from "../host/identity.ts";
import { bundledResource } from "../install/layout.ts";
import { SandboxUnavailable } from "./errors.ts";

/** The /proc path of each open, checked bwrap, by the path that it was opened at. */
class CheckedPrograms extends Map<string, string> {}

export function unavailable(reason: string, fix: string): SandboxUnavailable {
  return new SandboxUnavailable(`The sandbox cannot start, so the command did not run: ${reason}\n${fix}`);
}

/** A path that names the checked bwrap for as long as this process lives. */
export function bwrapProgram(host: Host): string {
  const path = bundledResource(host, "bwrap");
  return host.instances.of(CheckedPrograms).getOrInsertComputed(path, () => {
    try {
      const fd = openSync(path, "r");
      if (STAMP.bwrapDigest && Bun.SHA256.hash(readFileSync(fd), "hex") !== STAMP.bwrapDigest) {
        closeSync(fd);
        throw new Error(`${path} is not the file that was packaged with this codEx.`);
      }
      return `/proc/${readlinkSync("/proc/self")}/fd/${fd}`;
    } catch (error) {
      throw unavailable(messageOf(error), "Install codEx again, keeping its folders together, and restart it.");
    }
  });
}

function fixFor(stderr: string, host: Host): string {
  const setting = (name: string) => readTextIfPresent(`/proc/sys/${name.replace(".", "/")}`)?.trim();
  if (/unknown option/i.test(stderr)) return "Build codEx again with bubblewrap 0.10 or later, or install a release.";
  if (stderr && !/namespace|uid map|gid map|not permitted|permission denied/i.test(stderr)) {
    return "Check that the permission profile lets commands read /bin/sh and its libraries, as :minimal does.";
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
