// What the model is told about its situation. Earlier items never change, or the prompt cache would miss: a block is
// appended whenever it differs from the last of its kind in the history.

import { localTime } from "../../host/local-time.ts";
import type { Secrets } from "../../host/secrets.ts";
import { newMessage, textOf, textPart } from "../../model/history.ts";
import { reasoningEffort } from "../../model/wires/request-parts.ts";
import type { HistoryItem, Message } from "../../protocol/history.ts";
import type { ThreadLog } from "../../rollout/log.ts";
import { turnContextRecord } from "../../rollout/turns.ts";
import type { Guard } from "../../sandbox/judge.ts";
import planMode from "../prompts/plan-mode.md" with { type: "text" };
import { describeTeam } from "../subagents/briefing.ts";
import type { ThreadSettings } from "../thread/settings.ts";

interface Block {
  role: "developer" | "user";
  /** How its text begins, by which it is found again. Codex knows its own blocks by the same words. */
  opening: string;
  text(settings: ThreadSettings): string | undefined;
  /** What is said once there is no longer any text. */
  ended?: string;
}

function tagged(role: Block["role"], tag: string, body: Block["text"]): Block {
  return {
    role,
    opening: `<${tag}>`,
    text(settings) {
      const content = body(settings);
      return content && `<${tag}>\n${content}\n</${tag}>`;
    },
  };
}

function describeSandbox({ sandbox }: Guard, shell: ThreadSettings["shell"]): string {
  if (sandbox.unrestricted) return "There is no sandbox: commands can change any file and reach the network.";
  const roots = sandbox.writableRoots.map((root) => JSON.stringify(root)).join(", ");
  const writes = roots
    ? `They can write only under ${roots}, where .git, .codex, .agents and .aws stay read-only.`
    : "They cannot write anywhere.";
  const isLinux = shell.flavour === "posix";
  const caches = roots && isLinux ? " Tool caches such as ~/.cache can be written, but only for this run." : "";
  return `Commands and patches run in a sandbox. ${writes}${caches} ${describeNetwork(sandbox, isLinux)}`;
}

function describeNetwork({ network, proxy }: Guard["sandbox"], isLinux: boolean): string {
  if (network) return "The network is open.";
  if (!isLinux) return "The network is closed.";
  const loopback =
    "Your commands share a localhost of their own: leave a server running as a session, and call it from the next command. The user opens its port with /ps.";
  if (!proxy) return `The network is closed. ${loopback}`;
  const hosts =
    proxy.allowed.length > 0 ? `It allows ${proxy.allowed.join(", ")}, and for other hosts` : "For each host";
  return `The network is reached only through the proxy in HTTPS_PROXY and ALL_PROXY. ${hosts} it asks the user by itself if it may, so just run the command. ${loopback}`;
}

function describeApprovals({ approvalPolicy: policy, sandbox }: Guard): string {
  if (policy === "never" || (typeof policy === "object" && !policy.granular.sandbox_approval)) {
    return "Nobody can grant you more, so never set `sandbox_permissions`. Do what you can within these limits, and report what they prevented. Forced removal (`rm -f`) is refused; use plain `rm`.";
  }
  const escalation =
    'If a command that the task needs is stopped by the sandbox, or surely would be, run it with `sandbox_permissions: "require_escalated"` and a `justification`. That asks the user, so do not ask in a message first. A patch outside the writable folders asks by itself.';
  if (policy === "untrusted") {
    const everyAction = "The user is asked before each command and patch, so make each one count.";
    return sandbox.unrestricted
      ? everyAction
      : `${everyAction} An approved command still runs in the sandbox. ${escalation}`;
  }
  return sandbox.unrestricted ? "The user is asked before a command that the rules mark as risky." : escalation;
}

function describeEnvironment({ config, shell }: ThreadSettings): string | undefined {
  if (!config.settings.include_environment_context) return undefined;
  const now = new Date();
  const date = localTime(now).slice(0, 10);
  // The zone's name would load the runtime's locale data, which costs more than the rest of this request.
  const timezone = now.toTimeString().slice(9, 17);
  const time = config.settings.include_environment_context_time ? { current_date: date, timezone } : {};
  const facts = { cwd: config.cwd, shell: shell.name, ...time };
  const escaped = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return Object.entries(facts)
    .map(([name, value]) => `  <${name}>${escaped(value)}</${name}>`)
    .join("\n");
}

export const AGENTS_MD: Block = {
  role: "user",
  opening: "# AGENTS.md instructions",
  text: ({ projectInstructions, guard }) => projectInstructions.load(guard.sandbox).text,
};

const BLOCKS: Block[] = [
  tagged("developer", "developer_instructions", ({ config }) => config.settings.developer_instructions),
  tagged("developer", "managed_developer_instructions", ({ config }) => config.settings.required?.instructions),
  tagged("developer", "permissions instructions", ({ config, guard, shell }) =>
    config.settings.include_permissions_instructions
      ? `${describeSandbox(guard, shell)}\n${describeApprovals(guard)}`
      : undefined,
  ),
  {
    ...tagged("developer", "collaboration_mode", ({ mode, request, config }) =>
      config.settings.include_collaboration_mode_instructions
        ? request.modeInstructions?.[mode] || (mode === "plan" ? planMode.trim() : undefined)
        : undefined,
    ),
    ended: "You are in Default mode, so Plan mode's limits do not apply.\n</collaboration_mode>",
  },
  tagged("developer", "skills_instructions", ({ extensions }) => extensions.skillListing),
  tagged("developer", "memories", ({ memories }) => memories),
  tagged("developer", "multi_agent_role", describeTeam),
  AGENTS_MD,
  tagged("user", "environment_context", describeEnvironment),
];

function textsFrom(role: Block["role"], history: HistoryItem[]): string[] {
  const messages = history.filter((item): item is Message => item.type === "message" && item.role === role);
  return messages.flatMap(({ content }) => content.map((part) => textOf([part])));
}

/** The messages that bring a history up to date. For an empty history, that is the whole context. */
export function contextUpdates(
  history: HistoryItem[],
  settings: ThreadSettings,
  secrets: Secrets,
  blocks: Block[] = BLOCKS,
): Message[] {
  return (["developer", "user"] as const).flatMap((role) => {
    const texts = textsFrom(role, history);
    const changed = blocks
      .filter((block) => block.role === role)
      .flatMap((block) => {
        const told = texts.findLast((text) => text.startsWith(block.opening));
        const { opening, ended = "Those given earlier no longer apply." } = block;
        const text = secrets.mask(block.text(settings) ?? "") || (told && `${opening}\n${ended}`);
        return text && text !== told ? [textPart(text)] : [];
      });
    return changed.length > 0 ? [newMessage(role, changed)] : [];
  });
}

/** Records the settings of a turn, and brings the model's context up to date. */
export function recordContext(turnId: string, log: ThreadLog, settings: ThreadSettings): void {
  const { config, model, guard } = settings;
  const writes = guard.sandbox.writableRoots.length > 0 ? "workspace-write" : "read-only";
  const sandboxMode = guard.sandbox.unrestricted ? "danger-full-access" : writes;
  const { cwd, approvalPolicy } = config;
  const effort = reasoningEffort(model, config);
  log.append(turnContextRecord({ turnId, cwd, approvalPolicy, sandboxMode, model: model.slug, effort }));
  log.remember(...contextUpdates(log.conversation.history, settings, log.secrets));
}

/** AGENTS.md can change between two steps, as when a command switches branches. */
export function refreshProjectInstructions(log: ThreadLog, settings: ThreadSettings): void {
  log.remember(...contextUpdates(log.conversation.history, settings, log.secrets, [AGENTS_MD]));
}

/** The program writes user-role messages too, and those are not the person's. */
export function isFromPerson(item: HistoryItem): item is Message {
  if (item.type !== "message" || item.role !== "user") return false;
  const text = textOf(item.content);
  const openings = [
    "<turn_aborted>",
    "<user_shell_command>",
    "<command_ended>",
    "<skill>",
    "<hook_prompt",
    "<goal_context>",
    "<subagent_notification>",
    ...BLOCKS.map((block) => block.opening),
  ];
  return !openings.some((opening) => text.startsWith(opening));
}
