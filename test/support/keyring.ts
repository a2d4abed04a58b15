// A keyring of a test's own.
import { until } from "./box.ts";
import { afterTest } from "./cleanup.ts";

export const isInstalled = Bun.which("gnome-keyring-daemon") && Bun.which("dbus-daemon");
if (!isInstalled) console.warn("The keyring is not tested: gnome-keyring is not installed.");

/** A bus and an unlocked keyring that belong to the box. The bus can start no services. */
export async function startKeyring(box) {
  const address = `unix:path=${box.root}/bus`;
  const policy =
    '<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>';
  const config = box.write(`${box.root}/bus.conf`, `<busconfig><listen>${address}</listen>${policy}</busconfig>`);
  Object.assign(box.env, { DBUS_SESSION_BUS_ADDRESS: address, XDG_RUNTIME_DIR: box.root });
  function start(command, stdin) {
    const child = Bun.spawn(command, { env: box.env, stdin, stdout: "ignore", stderr: "ignore", detached: true });
    afterTest(() => {
      child.kill("SIGKILL");
      return child.exited;
    });
  }
  start(["dbus-daemon", `--config-file=${config}`]);
  await until(() => box.has(`${box.root}/bus`));
  start(["gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets"], Buffer.from("password"));
  await until(async () => (await box.start(["login", "status"]).stderr.text()) === "Not logged in\n");
}
