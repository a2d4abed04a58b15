import { expect } from "bun:test";
import { UNTRUSTED_TOO as args, group, writeHooks } from "../support/extensions.ts";
import { sh } from "../support/model.ts";
import { WindowsBox, windowsTest } from "../support/wine.ts";

windowsTest("a PowerShell hook reads its input, and its errors stay apart from its output", async () => {
  const box = new WindowsBox();
  const commandWindows = `$call = [Console]::In.ReadToEnd() | ConvertFrom-Json
"noise"; [Console]::Error.WriteLine("not $($call.tool_input.command)"); exit 2`;
  writeHooks(box, { PreToolUse: [group("false", { commandWindows }), group("no-such-program")] });
  const { stderr } = await box.turn([[sh("dir")]], { args, sandbox: "danger-full-access" });
  expect(box.outputs).toEqual(["A hook blocked this call: not dir"]);
  expect(stderr).toContain("`no-such-program` failed: it exited with status 1");
});
