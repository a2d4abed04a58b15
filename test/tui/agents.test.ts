import { expect, test } from "bun:test";
import { until } from "../support/box.ts";
import { daemonOf, storedThread } from "../support/daemon.ts";
import { say, sh } from "../support/model.ts";
import { Screen, trustedBox } from "../support/screen.ts";

const ESCALATED = { sandbox_permissions: "require_escalated", justification: "It needs to write" };

test("a turn outlives its terminal, and its approval waits in codex agents", async () => {
  const box = trustedBox();
  await daemonOf(box)("start");
  const first = await Screen.open(box, { args: ["--remote", "unix://", "-s", "read-only"] });
  const gate = Promise.withResolvers();
  box.model.replies = [() => gate.promise, [say("All written.")]];
  await first.send("write the file");
  await until(() => box.model.replies.length === 1);
  await first.press("ctrl-d");
  expect(await first.child.exited).toBe(0);
  await first.see("The turn goes on");

  const second = new Screen(box, { args: ["agents", "-m", "other-model"] });
  await second.see(/Working 1\n› now/);
  gate.resolve([sh("echo yes > made.txt", ESCALATED)]);
  await second.see(/Needs you 1\n› now/);
  await second.press("enter");
  await second.see("It needs to write");
  await second.see("It keeps its settings");
  await second.see("enter select");
  await second.press("left");
  await second.see("Needs you 1");
  await second.press("enter");
  await second.see("enter select");
  await second.press("y");
  await second.see(/All written\.[\s\S]*Worked for/);
  expect([box.read("made.txt"), box.request.body.model]).toEqual(["yes\n", "test-model"]);

  await second.press("left");
  await second.see(/Ready 1\n› now/);
  await second.press("n");
  await second.see("context left");
  await second.gone("All written.");
  // The new thread has this client's flags, and not those of the thread that it had joined.
  await second.see("other-model");
  await second.press("left");
  await second.see("Inactive 1");
  await second.press("enter");
  await second.see("All written.");
});

test("--remote on a port needs the token, takes queued messages, and says when the server is lost", async () => {
  const box = trustedBox();
  const id = await storedThread(box);
  const auth = ["--ws-auth", "capability-token", "--ws-token-file", box.write("../token", "a-long-secret-token\n")];
  const server = box.start(["app-server", "--listen", "ws://127.0.0.1:0", ...auth, "-c", "model=servers-model"]);
  const { value } = await server.stderr.getReader().read();
  const [address] = new TextDecoder().decode(value).match(/ws:\S+/);
  const remote = ["--remote", address, "--remote-auth-token-env", "TOKEN"];
  const queue = (TOKEN, status) =>
    box.run(["queue", "--thread", id, "--message", "from afar", ...remote], { status, env: { ...box.env, TOKEN } });
  expect((await queue("", 1)).stderr).toContain("TOKEN should hold");
  expect((await queue("wrong", 1)).stderr).toContain("Check the address, and the token");

  const screen = await Screen.open(box, { args: ["resume", id, ...remote], env: { TOKEN: "a-long-secret-token" } });
  box.model.replies = [[say("Heard you.")]];
  await queue("a-long-secret-token", 0);
  await screen.see(/the first prompt[\s\S]*from afar[\s\S]*Heard you\./);
  expect(box.request.body.model).toBe("servers-model");
  await screen.type("half a thought");
  server.kill("SIGKILL");
  expect(await screen.child.exited).toBe(1);
  await screen.see(/Not sent:\nhalf a thought[\s\S]*was lost/);
});

test("a plain chat starts no daemon until /agents or /daemon is told to", async () => {
  const box = trustedBox();
  const daemon = daemonOf(box);
  const screen = await Screen.open(box);
  await screen.send("/agents");
  await screen.see("Start the daemon?");
  expect((await daemon("stop")).status).toBe("notRunning");
  await screen.press("2");
  await screen.see("There are no threads yet.");
  await screen.press("esc");
  await screen.see("context left");
  await screen.send("/daemon");
  await screen.see("The daemon is running codEx");
  await screen.press("2");
  await screen.see("The daemon has stopped.");
  expect((await daemon("stop")).status).toBe("notRunning");
});

test("a chat that joins a thread narrows its sandbox for every client", async () => {
  const box = trustedBox();
  await daemonOf(box)("start");
  const first = await Screen.open(box, { args: ["--remote", "unix://"] });
  await first.send("hello");
  await first.see("Worked for");
  const second = new Screen(box, { args: ["resume", "--last", "--remote", "unix://", "-s", "read-only"] });
  await second.see("narrower sandbox");
  box.model.replies = [[sh("touch made")], [say("Tried.")]];
  await first.send("write");
  await first.see("Tried.");
  expect([box.has("made"), box.outputs[0]]).toEqual([false, expect.stringContaining("Read-only file system")]);
});
