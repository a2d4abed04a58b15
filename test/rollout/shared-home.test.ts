// codEx and the real Codex on one home: what one does to a thread, the other sees.
import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { ServerClient } from "../support/app-server.ts";
import { Box, EXECUTABLE, jsonLines } from "../support/box.ts";
import { offline } from "../support/offline.ts";
import { installCodex } from "../support/peers.ts";
import { storeThread } from "../support/rollouts.ts";

const PROGRAMS = { codEx: EXECUTABLE, Codex: await installCodex() };
const ID = "01900000-0000-7000-8000-000000000001";

offline(import.meta.path, () => {
  test.each([
    ["Codex", "codEx", "Codex"],
    ["codEx", "codEx", "Codex"],
    ["Codex", "Codex", "codEx"],
    ["codEx", "Codex", "codEx"],
  ])("a thread of %s's that %s changes looks so to %s", async (maker, changer, viewer) => {
    const box = new Box({ config: "analytics.enabled = false\nfeatures.plugins = false" });
    const as = (name) => Object.assign(box, { executable: PROGRAMS[name] });
    const [changing, viewing] = [
      await ServerClient.onStdio(as(changer)).greet(),
      await ServerClient.onStdio(as(viewer)).greet(),
    ];
    const threadId = jsonLines((await as(maker).turn([], { sandbox: "read-only", args: ["--json"] })).stdout)[0]
      .thread_id;
    const names = async (archived) =>
      (await viewing.request("thread/list", { archived, sourceKinds: ["exec"] })).data.map(({ name }) => name);
    const seenAfter = async (method, more) => {
      await changing.request(method, { threadId, ...more });
      return [await names(false), await names(true)];
    };
    expect(await names(false)).toEqual([null]);
    expect(await seenAfter("thread/name/set", { name: "first" })).toEqual([["first"], []]);
    expect(await seenAfter("thread/archive")).toEqual([[], ["first"]]);
    expect(await seenAfter("thread/unarchive")).toEqual([["first"], []]);
    await viewing.request("thread/name/set", { threadId, name: "second" });
    await viewing.request("thread/archive", { threadId });
    await changing.request("thread/unarchive", { threadId });
    expect(await seenAfter("thread/name/set", { name: "third" })).toEqual([["third"], []]);
    await as(viewer).run(["exec", "resume", threadId, "again"]);
    expect(await seenAfter("thread/delete")).toEqual([[], []]);
  });

  test("an index that is locked or unknown is left alone with a warning, and a second try mends it", async () => {
    const box = new Box();
    storeThread(box, 1, "text");
    expect((await box.run(["archive", ID])).stderr).toBe("");
    using index = new Database(box.write(`${box.codexHome}/state_5.sqlite`, ""));
    index.run(
      `PRAGMA journal_mode = WAL; CREATE TABLE threads (id, archived); INSERT INTO threads VALUES ('${ID}', 1)`,
    );
    expect((await box.run(["unarchive", ID])).stderr).toMatch(/Codex may not see this change.*no such column/);
    index.run("ALTER TABLE threads ADD rollout_path; ALTER TABLE threads ADD archived_at; BEGIN IMMEDIATE");
    expect((await box.run(["unarchive", ID])).stderr).toContain("Close Codex, then do this again.");
    index.run("COMMIT");
    const archived = () => index.query("SELECT archived FROM threads").values();
    expect(archived()).toEqual([[1]]);
    await box.run(["unarchive", ID]);
    expect(archived()).toEqual([[0]]);
  });
});
