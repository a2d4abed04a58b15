import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { Box, jsonLines } from "../support/box.ts";
import { say } from "../support/model.ts";
import { offline } from "../support/offline.ts";
import { OFFLINE_CODEX } from "../support/protocol.ts";
import { storeThread } from "../support/rollouts.ts";

const idOf = (number) => `01900000-0000-7000-8000-${String(number).padStart(12, "0")}`;
const holders = (box, text) =>
  [...new Bun.Glob("**").scanSync({ cwd: box.codexHome, dot: true })]
    .filter((path) => box.read(`${box.codexHome}/${path}`, "latin1").includes(text))
    .sort();

function stateDatabase(box, path = `${box.codexHome}/state_5.sqlite`) {
  const database = new Database(box.write(path, ""));
  database.run("PRAGMA journal_mode = WAL; CREATE TABLE threads (id TEXT PRIMARY KEY, title TEXT)");
  database.run("INSERT INTO threads VALUES (?, ?), (?, 'KEPT')", [idOf(1), "PRIVATE ".repeat(9000), idOf(9)]);
  // The first title now lies in free pages.
  database.run("UPDATE threads SET title = 'PRIVATE' WHERE id = ?", [idOf(1)]);
  return database;
}

function defineTests() {
  test("no file keeps the text of a deleted thread or its sub-agents, and other threads keep theirs", async () => {
    const box = new Box({ config: 'sqlite_home = "moved"' });
    const home = (path, content) => box.write(`${box.codexHome}/${path}`, content);
    const [own, shared] = ["PRIVATE", "KEPT"].map((text) =>
      home(`hook_outputs/${Bun.SHA256.hash(text, "hex")}.txt`, text),
    );
    const spawnedBy = (number) => ({ source: { subagent: { thread_spawn: { parent_thread_id: idOf(number) } } } });
    const rollout = storeThread(box, 1, `PRIVATE ${own} ${shared}`);
    storeThread(box, 2, "PRIVATE", spawnedBy(1));
    storeThread(box, 3, "PRIVATE", spawnedBy(2));
    storeThread(box, 9, `KEPT ${shared}`);
    box.write(`${rollout.replace(idOf(1), idOf(4))}.tmp`, "PRIVATE");
    const kept = `{"session_id":"${idOf(9)}","text":${JSON.stringify(`KEPT é "session_id":"${idOf(1)}"`)}}\r\n`;
    const history = home("history.jsonl", `{"session_id":"${idOf(1)}","text":"PRIVATE"}\n${kept}`);
    for (const name of ["history", "session_index"]) home(`${name}.jsonl.${crypto.randomUUID()}.tmp`, "PRIVATE");
    home("session_index.jsonl", `{"id":"${idOf(2)}","thread_name":"PRIVATE"}\n`);
    home(`queue/${idOf(3)}/1.json`, "PRIVATE");
    home(`shell_snapshots/${idOf(1)}.17.sh`, "PRIVATE");
    using open = stateDatabase(box);
    stateDatabase(box, `${box.codexHome}/moved/state_5.sqlite`).close();
    expect((await box.run(["delete", "--force", idOf(1)])).stderr).toBe("");
    expect([open.query("SELECT title FROM threads").values(), box.read(history), box.has(shared)]).toEqual([
      [["KEPT"]],
      kept,
      true,
    ]);
    expect(holders(box, "PRIVATE")).toEqual([]);
  });

  test("a database that is locked or unknown is left alone and named, and a second run clears the first", async () => {
    const box = new Box();
    storeThread(box, 1, "hello");
    using locked = stateDatabase(box);
    locked.run("BEGIN IMMEDIATE");
    stateDatabase(box, `${box.codexHome}/goals_1.sqlite`).close();
    stateDatabase(box, `${box.codexHome}/novel_1.sqlite`).close();
    box.write(`${box.codexHome}/logs_2.sqlite`, "PRIVATE, and no database");
    const { stderr } = await box.run(["delete", "--force", idOf(1)]);
    expect(stderr.match(/\w+\.sqlite/g)).toEqual(
      ["goals_1", "logs_2", "novel_1", "state_5"].map((name) => `${name}.sqlite`),
    );
    locked.run("ROLLBACK");
    await box.run(["delete", "--force", idOf(1)]);
    expect(holders(box, "PRIVATE")).toEqual(["goals_1.sqlite", "logs_2.sqlite", "novel_1.sqlite"]);
    expect((await box.run(["delete", "--force", idOf(1)], { status: 1 })).stderr).toContain("not stored");
  });

  test("a thread that Codex made leaves no copy, and Codex goes on with its others", async () => {
    const box = new Box({ config: "[analytics]\nenabled = false\n[features]\nplugins = false" });
    const ours = box.executable;
    box.executable = OFFLINE_CODEX.at(-1);
    const start = async (text) =>
      jsonLines((await box.turn([[say(text)]], { prompt: text, args: ["--json"] })).stdout)[0];
    const [{ thread_id: id }] = [await start("PRIVATE-TEXT"), await start("KEPT-TEXT")];
    expect(holders(box, "PRIVATE-TEXT").join()).toContain(".sqlite");
    box.executable = ours;
    expect((await box.run(["delete", "--force", id])).stderr).toBe("");
    expect(holders(box, "PRIVATE-TEXT")).toEqual([]);
    box.executable = OFFLINE_CODEX.at(-1);
    await box.nextTurn();
    expect(JSON.stringify(box.request.body)).toContain("KEPT-TEXT");
  });
}

offline(import.meta.path, defineTests);
