import { expect } from "bun:test";
import { VERSION } from "../../src/host/identity.ts";
import { WindowsBox, windowsTest } from "../support/wine.ts";

windowsTest("codex.exe starts", async () => {
  expect((await new WindowsBox().run(["--version"])).stdout).toStartWith(`codEx ${VERSION} (codEx fork`);
});
