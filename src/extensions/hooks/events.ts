// The events that hooks can listen to, and what a hook may do at each.
import type { Hook, HookEvent } from "../../protocol/extensions.ts";

interface EventRules {
  /** The event has nothing to match, so all its hooks run. */
  ignoresMatcher?: boolean;
  /** All that its matcher is ever tried on, where that is a fixed list. */
  subjects?: string[];
  canBlock?: boolean;
  /** Blocking keeps something from happening, so a refusal holds however badly it is put. */
  isGuard?: boolean;
  /** A hook may add to what the model sees: only in JSON, or in plain text too. */
  takesContext?: "json" | "text";
  /** The person is leaving, and must not be kept waiting. */
  hasShortTimeout?: boolean;
}

export const EVENTS: Record<HookEvent, EventRules> = {
  SessionStart: { subjects: ["startup", "resume", "compact"], takesContext: "text" },
  UserPromptSubmit: { ignoresMatcher: true, canBlock: true, isGuard: true, takesContext: "text" },
  PreToolUse: { canBlock: true, isGuard: true, takesContext: "json" },
  PermissionRequest: { canBlock: true, isGuard: true },
  PostToolUse: { canBlock: true, takesContext: "json" },
  PreCompact: { subjects: ["manual", "auto"] },
  PostCompact: { subjects: ["manual", "auto"] },
  SubagentStart: { takesContext: "text" },
  SubagentStop: { canBlock: true },
  Stop: { ignoresMatcher: true, canBlock: true },
  Interrupt: { ignoresMatcher: true, hasShortTimeout: true },
  SessionEnd: { subjects: ["other"], hasShortTimeout: true },
};

/** `A|B` lists exact names, and anything else is a regular expression. Throws if it is not a valid one. */
export function matches(matcher: Hook["matcher"], subjects: string[]): boolean {
  if (!matcher || matcher === "*") return true;
  const pattern = new RegExp(/^[\w|]+$/.test(matcher) ? `^(${matcher})$` : matcher);
  return subjects.some((subject) => pattern.test(subject));
}
