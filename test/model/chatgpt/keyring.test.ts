import { expect, test } from "bun:test";
import { until } from "../../support/box.ts";
import { ChatGptBox } from "../../support/chatgpt.ts";
import { afterTest } from "../../support/cleanup.ts";
import { httpError } from "../../support/model.ts";

const isInstalled = Bun.which("gnome-keyring-daemon") && Bun.which("dbus-daemon");
if (!isInstalled) console.warn("The keyring is not tested: gnome-keyring is not installed.");

/** A bus and an unlocked keyring that belong to the box. The bus can start no services. */
async function startKeyring(box) {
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

test.if(!!isInstalled)(
  "a sign-in in the keyring is used, refreshed and removed, and never reaches a file",
  async () => {
    const box = new ChatGptBox({ config: 'cli_auth_credentials_store = "keyring"' });
    await startKeyring(box);
    await box.run(["login", "--device-auth"]);
    await box.turn([httpError(401)]);
    await box.turn();
    const [rejected, renewed, later] = box.model.requests.map(({ headers }) => headers.authorization);
    expect([renewed === rejected, later === renewed, box.has(box.authPath)]).toEqual([false, true, false]);
    await box.run(["logout"]);
    expect(box.model.requestsTo("/oauth/revoke")[0].body.token).toBe(box.refreshToken);
    await box.run(["login", "status"], { status: 1 });
  },
);
