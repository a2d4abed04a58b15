import { dlopen } from "bun:ffi";
import { beforeEach, expect, test } from "bun:test";
import * as fs from "node:fs";
import { join } from "node:path";
import { applyPlan } from "../../src/patch/apply.ts";
import { parsePatch } from "../../src/patch/parse.ts";
import { planPatch } from "../../src/patch/plan.ts";
import { scratchFolder } from "../support/box.ts";

let root = "";
beforeEach(() => {
  root = scratchFolder();
});

const at = (path) => join(root, path);
const wrap = (body) => `*** Begin Patch\n${body}\n*** End Patch`;
const plan = (body, canRead = () => true) => planPatch(parsePatch(wrap(body)), root, canRead);
const update = (path, from, to) => `*** Update File: ${path}\n-${from}\n+${to}\n`;

function write(files) {
  for (const [path, content] of Object.entries(files)) {
    fs.mkdirSync(join(at(path), ".."), { recursive: true });
    if (content.startsWith("-> ")) fs.symlinkSync(content.slice(3), at(path));
    else fs.writeFileSync(at(path), content);
  }
}

function tree(folder = root) {
  const contentOf = (entry, path) =>
    entry.isDirectory() ? tree(path) : entry.isFile() ? fs.readFileSync(path, "utf8") : `-> ${fs.readlinkSync(path)}`;
  const entries = fs.readdirSync(folder, { withFileTypes: true });
  return Object.fromEntries(entries.map((entry) => [entry.name, contentOf(entry, join(folder, entry.name))]));
}

/** Applies a patch in another process, after `setup` has limited it. Returns the error's message. */
function applyLimited(body, { shell = "", setup = "" }) {
  const source = (name) => JSON.stringify(join(import.meta.dir, `../../src/patch/${name}.ts`));
  const program = `import { applyPlan } from ${source("apply")}; import { parsePatch } from ${source("parse")};
    import { planPatch } from ${source("plan")}; ${setup}
    try { applyPlan(planPatch(parsePatch(${JSON.stringify(wrap(body))}), process.cwd(), () => true)) }
    catch (error) { console.log(error.message) }`;
  const command = ["bash", "-c", `${shell}\nexec "$@"`, "-", process.execPath, "-e", program];
  return Bun.spawnSync(command, { cwd: root, stderr: "inherit" }).stdout.toString();
}

test("a plan describes the patch and changes nothing until it is applied", () => {
  write({ old: "one\ntwo\n", gone: "x\n" });
  const planned = plan(
    "*** Add File: a/b/new\n+hi\n*** Update File: old\n*** Move to: moved\n-two\n+2\n*** Delete File: gone",
  );
  expect(planned.changes).toEqual([
    { path: at("a/b/new"), kind: { type: "add" }, diff: "hi\n" },
    { path: at("old"), kind: { type: "update", move_path: at("moved") }, diff: "@@ -1,2 +1,2 @@\n one\n-two\n+2\n" },
    { path: at("gone"), kind: { type: "delete" }, diff: "x\n" },
  ]);
  expect(planned.writes).toEqual(["a", "a/b", "a/b/new", "old", "moved", "gone"].map(at));
  expect(planned.summary).toBe("A a/b/new\nM moved\nD gone");
  expect(tree()).toEqual({ old: "one\ntwo\n", gone: "x\n" });
  applyPlan(planned);
  expect(tree()).toEqual({ a: { b: { new: "hi\n" } }, moved: "one\n2\n" });
});

test.each([
  ["two updates", update("a", 1, 2) + update("./link", 2, 3), { a: "3\n", link: "-> a" }],
  ["a move onto itself", "*** Update File: a\n*** Move to: ./a\n-1\n+2", { a: "2\n", link: "-> a" }],
  ["a move onto its own link", "*** Update File: a\n*** Move to: link\n-1\n+2", { a: "2\n", link: "-> a" }],
  ["a moved link", "*** Update File: link\n*** Move to: b\n-1\n+2", { a: "1\n", b: "2\n" }],
  ["a deleted link", "*** Delete File: link", { a: "1\n" }],
  ["a link replaced by a file", "*** Delete File: link\n*** Add File: link\n+2", { a: "1\n", link: "2\n" }],
  ["a file that comes and goes", "*** Add File: d/b\n+2\n*** Delete File: d/b", { a: "1\n", link: "-> a" }],
  [
    "a move and back",
    "*** Update File: a\n*** Move to: b\n*** Update File: b\n*** Move to: a",
    { a: "1\n", link: "-> a" },
  ],
])("composes %s", (_, body, expected) => {
  write({ a: "1\n", link: "-> a" });
  applyPlan(plan(body));
  expect(tree()).toEqual(expected);
});

test("an overwrite shows as an edit of what was there", () => {
  write({ a: "1\n", b: "precious\n" });
  const edit = { path: at("b"), kind: { type: "update", move_path: null }, diff: "@@ -1 +1 @@\n-precious\n+1\n" };
  expect(plan("*** Add File: b\n+1")).toMatchObject({ changes: [edit], summary: "M b" });
  const removal = { path: at("a"), kind: { type: "delete" }, diff: "1\n" };
  expect(plan("*** Update File: a\n*** Move to: b").changes).toEqual([removal, edit]);
});

test("writes are named by where links lead", () => {
  write({ "far/away/a": "1\n", near: "-> far/away", dangling: "-> far/new" });
  const { writes } = plan(`${update("near/a", 1, 2)}*** Add File: dangling\n+x\n*** Add File: near/../up\n+x`);
  expect(writes).toEqual(["far/away/a", "far/new", "far/up"].map(at));
});

test("a file that may not be read is never quoted or probed", () => {
  write({ secret: "hunter2\n", link: "-> secret" });
  const canRead = (path) => path !== at("secret");
  for (const body of ["*** Delete File: secret", "*** Add File: link\n+x", update("link", "guess", "x")]) {
    expect(() => plan(body, canRead)).toThrow(`the sandbox denies access to ${at("secret")}.`);
  }
});

test("what cannot be patched is named", () => {
  write({ "folder/a": "", huge: "", loop: "-> loop", link: "-> folder" });
  fs.truncateSync(at("huge"), 65 * 2 ** 20);
  Bun.spawnSync(["mkfifo", at("pipe")]);
  expect(() => plan("*** Delete File: folder")).toThrow("Cannot patch folder: it is a folder");
  expect(() => plan(update("pipe", 1, 2))).toThrow("Cannot patch pipe: it is a pipe");
  expect(() => plan(update("huge", 1, 2))).toThrow("64 MiB");
  expect(() => plan(update("loop", 1, 2))).toThrow("loop of symbolic links");
  expect(() => plan(update("no/such", 1, 2))).toThrow("Cannot patch no/such: there is no such file");
  expect(() => plan("*** Add File: folder/a/b\n+x")).toThrow(`${at("folder/a")} is not a folder`);
  for (const body of [
    "*** Add File: x\n*** Add File: x/y",
    "*** Add File: x/y\n*** Add File: x",
    "*** Delete File: link\n*** Add File: link/a",
  ]) {
    expect(() => plan(body)).toThrow("both a file and a folder");
  }
  expect(() => plan(`*** Add File: ${"n".repeat(300)}\n+x`)).toThrow("name too long");
});

test("mode, owner and extended attributes survive an edit and a move", () => {
  write({ a: "1\n" });
  if (process.getuid() === 0) fs.chownSync(at("a"), 1234, 5678);
  fs.chmodSync(at("a"), 0o2751);
  const call = { args: ["ptr", "ptr", "ptr", "usize", "i32"], returns: "i32" };
  const { setxattr, getxattr } = dlopen("libc.so.6", { setxattr: call, getxattr: call }).symbols;
  const c = (text) => Buffer.from(`${text}\0`);
  expect(setxattr(c(at("a")), c("user.note"), c("kept"), 4, 0)).toBe(0);
  const { mode, uid, gid } = fs.statSync(at("a"));
  applyPlan(plan(update("a", 1, 2)));
  applyPlan(plan("*** Update File: a\n*** Move to: b"));
  expect(fs.statSync(at("b"))).toMatchObject({ mode, uid, gid });
  const value = Buffer.alloc(4);
  getxattr(c(at("b")), c("user.note"), value, 4, 0);
  expect(value.toString()).toBe("kept");
});

test("a write does not travel through a hard link, and the report says so", () => {
  write({ elsewhere: "1\n" });
  fs.linkSync(at("elsewhere"), at("a"));
  expect(applyPlan(plan(update("a", 1, 2)))).toContain(`${at("a")} had other hard links (1), which keep the old text.`);
  expect(tree()).toEqual({ elsewhere: "1\n", a: "2\n" });
  expect(applyPlan(plan(update("a", 2, 3)))).toBe("Success. Updated the following files:\nM a\n");
});

test("a kill while the new content is being written leaves nothing behind", () => {
  write({ a: "1\n", b: "1\n" });
  // The comparison with the plan comes after every file has been written, and before any is in place.
  const setup = 'Bun.deepEquals = () => process.kill(process.pid, "SIGKILL");';
  expect(applyLimited(update("a", 1, 2) + update("b", 1, 2), { setup })).toBe("");
  expect(tree()).toEqual({ a: "1\n", b: "1\n" });
});

test.each([
  ["edited", () => write({ b: "9\n" })],
  ["removed", () => fs.rmSync(at("b"))],
  ["created", () => write({ c: "mine\n" })],
])("a file %s since the plan stops the whole patch", (_, meddle) => {
  write({ a: "1\n", b: "1\n" });
  const planned = plan(`${update("a", 1, 2)}${update("b", 1, 2)}*** Add File: c\n+x\n*** Add File: d/e\n+x`);
  meddle();
  const before = tree();
  expect(() => applyPlan(planned)).toThrow(/changed after the patch was made.*No file was changed/);
  expect(tree()).toEqual(before);
});

test.each(["d/new", "d/sub/new", "later/new"])("a folder swapped for a link cannot redirect %s", (path) => {
  write({ "d/a": "", "outside/a": "" });
  const planned = plan(`*** Add File: ${path}\n+x`);
  fs.rmSync(at("d"), { recursive: true });
  write({ d: "-> outside", later: "-> outside" });
  expect(() => applyPlan(planned)).toThrow("is not a folder");
  expect(tree().outside).toEqual({ a: "" });
});

test("running out of room on the second file leaves both as they were", () => {
  write({ a: "1\n", b: "1\n" });
  const body = update("a", 1, 2) + update("b", 1, "x".repeat(5000));
  expect(applyLimited(body, { shell: "trap '' XFSZ; ulimit -f 1" })).toMatch(
    /\/b: file too large.*No file was changed/,
  );
  expect(tree()).toEqual({ a: "1\n", b: "1\n" });
});

test("a refused removal takes back what was already in place, and a read-only file stays so", () => {
  write({ a: "1\n", link: "-> a", "locked/b": "1\n", frozen: "1\n" });
  for (const [path, mode] of Object.entries({ ".": 0o777, a: 0o666, locked: 0o555, frozen: 0o444 })) {
    fs.chmodSync(at(path), mode);
  }
  const before = tree();
  const setup = "if (process.getuid() === 0) process.setuid(65534);";
  const body = `${update("a", 1, 2)}*** Add File: d/new\n+x\n*** Delete File: link\n*** Delete File: locked/b`;
  const messages = [applyLimited(body, { setup }), applyLimited(update("frozen", 1, 2), { setup })];
  fs.chmodSync(at("locked"), 0o755);
  for (const message of messages) expect(message).toMatch(/permission denied.*No file was changed/);
  expect(tree()).toEqual(before);
});
