// Claude Code's files, as it writes them.
import { join } from "node:path";

export const SESSION_ID = "0205f437-f816-4704-b6f3-9cf7b060888c";

export const writeJson = (box, path, value, mode) => box.write(path, JSON.stringify(value, null, 2), mode);
export const inClaude = (box, ...names) => join(box.home, ".claude", ...names);
export const user = (content, more) => ({ type: "user", message: { role: "user", content }, ...more });
export const assistant = (content, more) => ({
  type: "assistant",
  message: { role: "assistant", content: typeof content === "string" ? [{ type: "text", text: content }] : content },
  ...more,
});

/** Each line follows the one before it, unless it names a `parentUuid`. A line's `uuid` is its index. */
export function writeSession(box, lines, id = SESSION_ID) {
  const common = { cwd: box.workspace, gitBranch: "main", sessionId: id, timestamp: "2026-03-04T05:06:07.000Z" };
  const linked = lines.map((line, index) =>
    line.message ? { uuid: `${index}`, parentUuid: index ? `${index - 1}` : null, ...common, ...line } : line,
  );
  const text = linked.map((line) => `${JSON.stringify(line)}\n`).join("");
  return box.write(inClaude(box, "projects", "-my-project", `${id}.jsonl`), text);
}

export function writeSetup(box) {
  const hooks = {
    PreToolUse: [{ matcher: "Bash", hooks: [{ type: "command", command: '"$CLAUDE_PROJECT_DIR"/guard' }] }],
  };
  box.write(inClaude(box, "CLAUDE.md"), "Be brief.\n");
  box.write("CLAUDE.md", "Use tabs.\n");
  writeJson(box, inClaude(box, "settings.json"), { env: { PAGER: "cat", ANTHROPIC_API_KEY: "own" }, hooks });
  writeJson(box, join(box.home, ".claude.json"), {
    mcpServers: {
      files: { command: "true", args: ["-v"], env: { K: `\${K}`, LEVEL: "3" }, disabled: true },
      web: {
        type: "http",
        url: `${box.model.url}/mcp`,
        headers: { Authorization: `Bearer \${T}`, X: `\${Y}` },
        disabled: true,
      },
    },
  });
  box.write(inClaude(box, "skills/tidy/SKILL.md"), "---\ndescription: Tidies up\n---\nTidy.\n");
  box.write(inClaude(box, "skills/tidy/run.sh"), "#!/bin/sh\n", 0o755);
  box.write(".claude/commands/git/ship.md", "---\ndisable-model-invocation: true\n---\nShip $ARGUMENTS\n");
  box.write(
    inClaude(box, "agents/critic.md"),
    "---\ndescription: Use when: done\ntools: Read, Grep\n---\nFind faults.\n",
  );
  writeSession(box, [
    user("list the files"),
    assistant([{ type: "tool_use", id: "toolu_1", name: "Bash", input: { command: "ls" } }]),
    user([{ type: "tool_result", tool_use_id: "toolu_1", content: "a.txt" }]),
    assistant("There is one."),
    { type: "custom-title", customTitle: "Listing" },
  ]);
}
