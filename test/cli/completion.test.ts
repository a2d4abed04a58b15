import { expect, test } from "bun:test";
import { dirname } from "node:path";
import { candidatesAfter } from "../../src/cli/completion/candidates.ts";
import { root } from "../../src/cli/root.ts";
import { Box, EXECUTABLE } from "../support/box.ts";
import { Screen } from "../support/screen.ts";

test.each([
  ["unar", ["unarchive"]],
  ["-m exec e res", ["resume"]],
  ["exec --output-", ["--output-last-message", "--output-schema"]],
  ["exec -s ", ["read-only", "workspace-write", "danger-full-access"]],
  ["exec --color = n", ["never"]],
  ["code-mode", []],
  ["hello ex", []],
  ["sandbox -- ls --", []],
])("after %j", async (line, expected) => {
  const words = line.split(" ");
  const typed = words.pop();
  expect((await candidatesAfter(root, words, typed)).map(([word]) => word)).toEqual(expected);
});

const env = { PATH: `${dirname(EXECUTABLE)}:/usr/bin:/bin` };

for (const [shell, flags, setUp] of [
  ["bash", ["--norc"], 'eval "$(codex completion)"'],
  ["zsh", ["-f"], 'autoload compinit; compinit -u; eval "$(codex completion zsh)"'],
  ["fish", ["--no-config"], "codex completion fish | source"],
]) {
  test.skipIf(!Bun.which(shell))(`Tab completes in ${shell}, if it is installed`, async () => {
    const box = new Box();
    box.write("schema.json", "{}");
    const screen = new Screen(box, { command: [Bun.which(shell), ...flags], env, columns: 200 });
    screen.write(`${setUp}; printf 'is %s\\n' loaded\r`);
    await screen.see("is loaded");
    screen.write("codex exec res\t--sand\twork\t--output-schema sch\t");
    await screen.see("codex exec resume --sandbox workspace-write --output-schema schema.json");
  });
}

test.skipIf(!Bun.which("pwsh"))("Tab completes in PowerShell, if it is installed", async () => {
  const box = new Box();
  box.executable = Bun.which("pwsh");
  const script = `codex completion powershell | Out-String | Invoke-Expression
    'codex exec res', 'codex exec --sand', 'codex -a ' | % { (TabExpansion2 $_ $_.Length).CompletionMatches.CompletionText }`;
  const quiet = {
    POWERSHELL_TELEMETRY_OPTOUT: "1",
    POWERSHELL_UPDATECHECK: "Off",
    DOTNET_ROOT: process.env.DOTNET_ROOT,
  };
  const { stdout } = await box.run(["-NoProfile", "-Command", script], { env: { ...box.env, ...env, ...quiet } });
  expect(stdout).toBe("resume\n--sandbox\non-request\nnever\n");
});
