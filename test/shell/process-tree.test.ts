import { describe, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { tryLock } from "../../src/host/lock.ts";
import { Box, until } from "../support/box.ts";
import { afterTest } from "../support/cleanup.ts";
import { openShells } from "../support/shells.ts";

/** Children that hide in each way there is. They share a lock, which comes free when the last has ended. */
const FAMILY = `
  exec 9>lock; flock 9; trap '' HUP TERM
  (setsid sh -c 'touch daemon; exec sleep 60' &)
  (env -i sh -c ': >bare; exec sleep 60' &)
  env -i setsid sh -c ': >both; exec sleep 60' &
  wait`;

const isBorn = (box) => ["daemon", "bare", "both"].every((name) => box.has(name));

function hasEnded(box) {
  using lock = tryLock(box.path("lock"));
  return lock !== undefined;
}

describe.each([
  [":workspace", false],
  [":workspace", true],
  [":danger-full-access", false],
  [":danger-full-access", true],
])("under %s (tty: %p)", (profile, tty) => {
  test("kill ends the whole tree", async () => {
    const box = new Box();
    const session = await openShells(box, { profile }).start(FAMILY, { tty });
    await until(() => isBorn(box));
    expect(hasEnded(box)).toBe(false);
    await session.kill();
    await until(() => hasEnded(box));
  });

  test("kill -9 of codEx ends the whole tree and leaves no litter", async () => {
    const box = new Box();
    const job = JSON.stringify({ host: box.host, profile, script: FAMILY, tty });
    const owner = Bun.spawn([process.execPath, join(import.meta.dir, "../support/shells-owner.ts"), job], {
      detached: true,
    });
    afterTest(() => owner.kill("SIGKILL"));
    await until(() => isBorn(box));
    owner.kill("SIGKILL");
    await until(() => hasEnded(box));
    await until(() => readdirSync(box.workspace).sort().join(" ") === ".git bare both daemon lock");
  });
});

test("an unsandboxed background job lives until its own thread closes", async () => {
  const box = new Box();
  const [mine, other] = [1, 2].map(() => openShells(box, { profile: ":danger-full-access" }));
  await mine.run("exec 9>lock; flock 9; env -i sleep 60 & setsid sleep 60 &");
  await other.run("true");
  await other.shells.close();
  expect(hasEnded(box)).toBe(false);
  await mine.shells.close();
  await until(() => hasEnded(box));
});
