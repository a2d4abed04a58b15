// What users stored opens, whole, in every later release. version-1/ is a $CODEX_HOME as that format's first release
// wrote it. Never edit it: a new format gets a folder of its own.
//
// Its thread patched `notes`, was compacted, and ran `rm -r bin link; echo new > made`. That turn was rewound, the
// rewind was undone, and a third turn was rewound for good. There is also a manual snapshot and a queued message.
import { expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { Engine, restore, rewind, treeOf } from "../support/rewind.ts";
import { dialogueIn } from "../support/rollouts.ts";
import { Screen, trustedBox } from "../support/screen.ts";

const THREAD = "01a2ce66-dde7-77fa-aec5-682f37b9dba4";
const AT_FIRST = { bin: "folder 755", "bin/run": "file 755 old\n", link: "link notes", notes: "file 644 one\n" };

function storedBox() {
  const box = trustedBox({ config: 'tui.resume_cwd = "current"' });
  fs.cpSync(join(import.meta.dir, "version-1"), box.codexHome, { recursive: true });
  // A store is named after its folder, which has moved.
  fs.renameSync(join(box.codexHome, "snapshots/ws-bb555a0273f7dc38"), new Engine(box).workspace.storeDir);
  box.write("notes", "two\n", 0o644);
  box.write("made", "new\n", 0o644);
  return box;
}

test("a store keeps its name", () => {
  const box = trustedBox();
  const hash = Bun.SHA256.hash(box.workspace, "hex").slice(0, 16);
  expect(new Engine(box).workspace.storeDir).toBe(join(box.codexHome, "snapshots", `ws-${hash}`));
});

test("the thread shows its turns, and goes on with its history and its queued message", async () => {
  const box = storedBox();
  const screen = await Screen.open(box, { args: ["resume", THREAD], rows: 60 });
  await screen.see(/› first.*Patched\..*› second.*RAN.*Ran\..*› queued.*done/s);
  expect(screen.text).not.toContain("dropped");
  expect(dialogueIn(box)).toEqual(["first", expect.stringContaining("SUMMARY"), "second", "Ran.", "queued"]);
});

test("its snapshots verify, undo and restore", async () => {
  const box = storedBox();
  await box.run(["rewind", "verify"]);
  await rewind(box, "undo", "--yes");
  expect(box.has("dropped")).toBe(true);
  await restore(box, 1, "--thread", THREAD);
  expect(treeOf(box.workspace)).toEqual(AT_FIRST);
  await rewind(box, "export", 1, "../exported", "--thread", "manual");
  expect(treeOf(box.path("../exported"))).toEqual(AT_FIRST);
});

test("its sign-in holds", async () => {
  const box = storedBox();
  await box.turn([], {
    args: [
      "-c",
      `model_providers.stored={name="Stored",base_url="${box.model.url}",requires_openai_auth=true}`,
      "-c",
      "model_provider=stored",
    ],
  });
  expect(box.request.headers.authorization).toBe("Bearer sk-stored-key");
});
