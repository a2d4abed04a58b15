// The events that hooks can listen to, and what a hook may do at each.
import type { Hook, HookEvent } from "../../protocol/extensions.ts";

interface EventRules {
  /** Its hooks have nothing to match, so they all run. */
  ignoresMatcher?: boolean;
  canBlock?: boolean;
  /** Output that is not JSON is context for the model. */
  takesPlainText?: boolean;
  /** The person is leaving, and must not be kept waiting. */
  isHurried?: boolean;
}

export const EVENTS: Record<HookEvent, EventRules> = {
  SessionStart: { takesPlainText: true },
  UserPromptSubmit: { ignoresMatcher: true, canBlock: true, takesPlainText: true },
  PreToolUse: { canBlock: true },
  PermissionRequest: { canBlock: true },
  PostToolUse: { canBlock: true },
  PreCompact: {},
  PostCompact: {},
  SubagentStart: { takesPlainText: true },
  SubagentStop: { canBlock: true },
  Stop: { ignoresMatcher: true, canBlock: true },
  Interrupt: { ignoresMatcher: true, isHurried: true },
  SessionEnd: { isHurried: true },
};

/** `A|B` lists exact names, and anything else is a regular expression. Throws if it is not a valid one. */
export function matches(matcher: Hook["matcher"], subjects: string[]): boolean {
  if (!matcher || matcher === "*") return true;
  const pattern = new RegExp(/^[\w|]+$/.test(matcher) ? `^(${matcher})$` : matcher);
  return subjects.some((subject) => pattern.test(subject));
}
