// Tells why a hook's matcher can never match, so that a guard with a slip in it is not idle in silence.
import type { HookEvent } from "../../protocol/extensions.ts";
import { EVENTS, matches } from "./events.ts";

const TOOL_EVENTS: HookEvent[] = ["PreToolUse", "PermissionRequest", "PostToolUse"];
/** The only tool names with capitals, apart from those of MCP servers. */
const TOOL_ALIASES = ["Bash", "Edit", "Write"];

function couldNameTool(name: string): boolean {
  if (name.startsWith("mcp__")) return /^mcp__.+__./.test(name);
  const alias = TOOL_ALIASES.find((each) => each.toLowerCase() === name.toLowerCase());
  return alias ? alias === name : /^[a-z][a-z\d_]*$/.test(name) && name !== "shell";
}

/** Returns what the matcher is tried on, if it fits none of that. The matcher must be valid. */
export function whyNeverMatches(event: HookEvent, matcher: string): string | undefined {
  const { subjects } = EVENTS[event];
  if (subjects) return matches(matcher, subjects) ? undefined : `It is tried on: ${subjects.join(", ")}.`;
  if (!TOOL_EVENTS.includes(event)) return undefined;
  // `Bash(git *)` is how Claude Code's permissions are written.
  const isIdle = /^[\w|]+$/.test(matcher)
    ? !matcher.split("|").some(couldNameTool)
    : /^(Bash|Edit|Write)\([^()|]+\)$/.test(matcher) && !matches(matcher, TOOL_ALIASES);
  return isIdle ? "It is tried on a tool's name, such as Bash, apply_patch or mcp__SERVER__TOOL." : undefined;
}
