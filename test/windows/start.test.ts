import { expect } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { disarmCrashUpload } from "../../src/build/compile.ts";
import { npmPackage } from "../../src/build/targets.ts";
import { VERSION } from "../../src/host/identity.ts";
import { retryOnAbort, WINE_RIG, WindowsBox, windowsTest, wineTest } from "../support/wine.ts";

windowsTest("codex.exe starts", async () => {
  expect((await new WindowsBox().run(["--version"])).stdout).toStartWith(`codEx ${VERSION} (codEx fork`);
});

windowsTest("codex.exe holds no command that uploads a crash", () => {
  expect(readFileSync(new WindowsBox().executable).includes(Buffer.from("Invoke-RestMethod", "utf16le"))).toBe(false);
});

// codex.exe cannot be made to crash, so its runtime stands in for it.
wineTest("with that command taken out, a crash starts nothing that uploads", async () => {
  const box = new WindowsBox();
  const runtime = readFileSync(join(await npmPackage("@oven/bun-windows-x64"), "bin/bun.exe"));
  disarmCrashUpload(runtime);
  box.executable = box.write("bun.exe", runtime, 0o755);
  // Wine logs each command line that is started.
  const env = { ...box.env, BUN_CRASH_REPORT_URL: box.model.url, WINEDEBUG: "-all,+process" };
  const { stderr } = await box.run(["-e", "require('bun:ffi').read.u8(16)"], { env, status: 3 });
  expect(stderr.match(/cmdline.*powershell.*try\{(\S+)/)[1]).toBe("Write-Output");
});

wineTest("a failed test is tried again only after an abort, and only once", async () => {
  const attemptsAfter = async (status) => {
    let attempts = 0;
    const failing = async () => {
      attempts++;
      const box = new WindowsBox();
      box.executable = box.write("codex.exe", readFileSync(`${WINE_RIG}/prefix/drive_c/windows/system32/cmd.exe`));
      await box.run(["/c", "exit", status]);
    };
    await expect(retryOnAbort(failing)).rejects.toThrow();
    return attempts;
  };
  expect([await attemptsAfter("3"), await attemptsAfter("1")]).toEqual([2, 1]);
});
