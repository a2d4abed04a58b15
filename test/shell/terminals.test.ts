import { describe, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { MAX_RUNNING_SESSIONS } from "../../src/shell/terminals.ts";
import { Box, until } from "../support/box.ts";
import { NEVER, openShells } from "../support/shells.ts";

describe.each([":workspace", ":danger-full-access"])("under %s", (profile) => {
  const open = (box = new Box()) => openShells(box, { profile });

  test("both streams arrive in order, with the status, and stdin is empty", async () => {
    const script = "cat; echo 1; echo 2 >&2; echo 3 >/dev/stdout; echo 4 >/dev/stderr; exit 3";
    expect(await open().run(script)).toEqual({ text: "1\n2\n3\n4\n", isCut: false, totalBytes: 8, exitCode: 3 });
  });

  test("a signal gives 128 plus its number", async () => {
    expect((await open().run("kill -TERM $$")).exitCode).toBe(143);
  });

  test.each([false, true])("a command inherits no descriptors or ignored signals (tty: %p)", async (tty) => {
    const text = await open().output("ls -1 /proc/$$/fd; grep -E 'Sig(Blk|Ign)' /proc/self/status", { tty });
    expect(text.replaceAll("\r", "")).toBe("0\n1\n2\nSigBlk:\t0000000000000000\nSigIgn:\t0000000000000000\n");
  });

  test("a character split between reads survives, and so does binary", async () => {
    const box = new Box();
    const session = await open(box).start(
      String.raw`printf 'caf\303'; until [ -e go ]; do sleep 0.01; done; printf '\251 a\377\0b\303'`,
    );
    await until(() => session.transcript());
    const first = await session.read(0, NEVER);
    box.write("go", "");
    expect([first.text, (await session.read(25_000, NEVER)).text]).toEqual(["caf", "é a\ufffd\0b\ufffd"]);
  });

  test("a script too large for argv runs byte for byte", async () => {
    const box = new Box();
    const body = `${"a\\\\b '$x' \"é\"\n".repeat(40_000)}`;
    await open(box).run(`cat > big <<'END'\n${body}END`);
    expect(box.read("big")).toBe(body);
  });

  test("a background child does not hold the call", async () => {
    expect(await open().run("sleep 600 & echo started")).toMatchObject({ text: "started\n", exitCode: 0 });
  });

  test("a terminal takes input, and Ctrl+C reaches only the command", async () => {
    const session = await open().start(
      `trap 'echo caught' INT; echo ready; until [ "$name" ]; do read -r name </dev/tty; done; echo "hello $name"`,
      { tty: true },
    );
    await until(() => session.transcript().includes("ready"));
    session.write("\x03");
    await until(() => session.transcript().includes("caught"));
    session.write("ada\n");
    expect(await session.read(25_000, NEVER)).toMatchObject({
      text: expect.stringContaining("hello ada"),
      exitCode: 0,
    });
  });

  test.each([false, true])("Ctrl+C stops a command (tty: %p)", async (tty) => {
    const session = await open().start("echo ready; exec sleep 600", { tty });
    await until(() => session.transcript());
    if (!tty) expect(() => session.write("text")).toThrow("tty: true");
    session.write("\x03");
    expect(await session.exited).toBe(130);
  });

  test("a missing folder or shell, or a NUL, is an error that names it", async () => {
    const { start } = open();
    await expect(start("true", { cwd: "/no/such/folder" })).rejects.toThrow("/no/such/folder: there is no such folder");
    await expect(start("true", { shell: "no-such-shell" })).rejects.toThrow("There is no shell no-such-shell");
    await expect(start("a\0b")).rejects.toThrow("NUL");
  });

  test("commands leave no descriptors open", async () => {
    const { run } = open();
    const count = () => readdirSync("/proc/self/fd").length;
    await run("true");
    const before = count();
    for (let round = 0; round < 12; round++) await run("true", { tty: round % 3 === 0 });
    await until(() => count() <= before);
  });
});

test("a flood keeps its head and tail, and is thinned out on its way to the screen", async () => {
  let heard = "";
  const script = "echo FIRST; yes 0123456789 | head -c 50000000; echo LAST; sleep 600";
  const session = await openShells(new Box()).start(script, {}, (text) => {
    heard += text;
  });
  await until(() => heard.endsWith("LAST\n"));
  const { text, totalBytes, isCut } = session.take();
  expect([totalBytes, isCut]).toEqual([50_000_011, true]);
  for (const kept of [text, session.transcript()]) {
    expect(kept).toMatch(/^FIRST\n.*truncated.*LAST\n$/s);
    expect(kept.length).toBeWithin(1_048_576, 1_050_000);
  }
  expect(heard).toContain("bytes truncated");
  expect(heard.length).toBeLessThan(25_000_000);
});

test("a read ends on abort, and the session is found until its exit has been read", async () => {
  const { shells, start } = openShells(new Box());
  const session = await start("sleep 600");
  expect((await session.read(600_000, AbortSignal.timeout(10))).exitCode).toBeUndefined();
  expect(shells.running()).toEqual([session]);
  await session.kill();
  expect([shells.running(), shells.session(session.id)]).toEqual([[], session]);
  expect((await session.read(0, NEVER)).exitCode).toBe(137);
  expect(shells.session(session.id)).toBeUndefined();
});

test("the number of running commands is limited, and none starts after closing", async () => {
  const { shells, start } = openShells(new Box(), { profile: ":read-only" });
  const starting = Array.from({ length: MAX_RUNNING_SESSIONS }, () => start("exec sleep 600"));
  await expect(start("true")).rejects.toThrow("which is the limit");
  await Promise.all(starting);
  await shells.close();
  expect(shells.running()).toEqual([]);
  await expect(start("true")).rejects.toThrow("closed");
});
