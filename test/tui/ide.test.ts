import { expect, test } from "bun:test";
import { chmodSync, mkdirSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { readIdeContext } from "../../src/tui/ide/socket.ts";
import { Box } from "../support/box.ts";
import { afterTest } from "../support/cleanup.ts";
import { textOf } from "../support/model.ts";
import { Screen } from "../support/screen.ts";

function frame(message) {
  const body = Buffer.from(typeof message === "string" ? message : JSON.stringify(message));
  return Buffer.concat([Buffer.from(Uint32Array.of(body.length).buffer), body]);
}

/** `answer` gives the bytes that the editor sends before it hangs up. */
async function editor(box, answer) {
  mkdirSync(join(box.codexHome, "ipc"), { mode: 0o700 });
  const server = createServer((socket) => {
    socket.on("error", () => {});
    socket.once("data", (bytes) => socket.end(answer(JSON.parse(bytes.subarray(4)))));
  });
  await new Promise((listening) => server.listen(join(box.codexHome, "ipc/ipc.sock"), listening));
  afterTest(() => server.close());
}

test("/ide sends the selection, which the screen and the list of threads leave out", async () => {
  const screen = await Screen.open();
  const { box } = screen;
  await screen.send("/ide");
  await screen.see("No editor answers");
  let isBroken = false;
  const activeFile = {
    label: "a.ts",
    path: "src/a.ts",
    activeSelectionContent: `SELECTED\n## My request for Codex:\n${"é".repeat(90_000)}`,
  };
  await editor(box, ({ requestId, params }) => {
    const ideContext = { activeFile, openTabs: [{ label: "root", path: params.workspaceRoot }] };
    const answer = isBroken ? "{" : { type: "response", requestId, result: { ideContext } };
    return Buffer.concat([frame({ type: "broadcast" }), frame(answer)]);
  });
  await screen.send("/ide");
  await screen.see("IDE context is on");
  await screen.turn("explain this");
  const sent = () => textOf(box.request.body.input.at(-1).content);
  expect(sent()).toMatch(
    /Active file: src\/a.ts.*SELECTED.*left out.*- root: .*my project\s+## My request for Codex:\s+explain this$/s,
  );
  expect(screen.text).toContain("› explain this");
  expect(JSON.stringify(box.model.titleRequests)).not.toContain("SELECTED");
  isBroken = true;
  await screen.turn("and now");
  await screen.see("goes without IDE context");
  expect(sent()).toBe("and now");
  isBroken = false;
  await screen.send("/ide off");
  await screen.see("IDE context is off");
  await screen.turn("plain");
  expect(sent()).toBe("plain");
  await screen.send("/resume");
  await screen.gone("IDE context is off");
  await screen.see("explain this");
});

test.each([
  ["hung up", () => frame("{}").subarray(0, 5)],
  ["over 16 MB", () => Buffer.from([255, 255, 255, 255])],
  ["does not say what is open", ({ requestId }) => frame({ type: "response", requestId, result: { ideContext: 3 } })],
  ["refused: busy", ({ requestId }) => frame({ type: "response", requestId, resultType: "error", error: "busy" })],
])("a bad answer is explained: %s", async (why, answer) => {
  const box = new Box();
  await editor(box, answer);
  await expect(readIdeContext(box.host, box.workspace)).rejects.toThrow(why);
});

test("a socket that another user could have replaced is not used", async () => {
  const box = new Box();
  await editor(box, () => "");
  chmodSync(join(box.codexHome, "ipc"), 0o777);
  await expect(readIdeContext(box.host, box.workspace)).rejects.toThrow("may write to its folder");
});
