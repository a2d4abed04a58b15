// Decides whether an action runs, waits for a person, or is refused. Nothing here acts.
import type { ApprovalPolicy } from "../protocol/settings.ts";
import { isListedIn, isNamedIn, type Target } from "./network/hosts.ts";
import { isWiderThan, type SandboxPolicy } from "./policy.ts";
import type { Access } from "./profile.ts";
import { prefixToOffer } from "./rules/allow.ts";
import { type Dialect, type Flavour, POSIX } from "./rules/dialect.ts";
import { type Decision, isAllowed, type Rules } from "./rules/match.ts";

export type Verdict =
  | { kind: "run"; sandboxed: boolean }
  | {
      kind: "ask";
      reason: string;
      /** Whether the action runs in the sandbox once approved. */
      sandboxed: boolean;
      /** A rule that "always allow" may add. */
      prefix?: string[];
    }
  | {
      kind: "refuse";
      /** The explanation that the model gets. */
      reason: string;
    };

export interface Guard {
  approvalPolicy: ApprovalPolicy;
  sandbox: SandboxPolicy;
  rules: Rules;
  /** In Plan mode, patches are refused, and only the person's answer takes a command out of the sandbox. */
  isPlanning?: boolean;
  /** A sub-agent's role has narrowed the sandbox, and so no rule takes a command out of it either. */
  isNarrowedByRole?: boolean;
}

interface CommandToJudge {
  script: string;
  cwd: string;
  /** The kind of shell that will run the script. The default is `posix`. */
  flavour?: Flavour;
  usesDefaultShell: boolean;
  /** The PATH that the script will see. */
  path: () => Promise<string>;
  /** Whether the model asks to run the script outside the sandbox. */
  escalate: boolean;
  justification?: string;
  prefixRule?: string[];
}

interface ApprovalReason {
  /** The switch of a granular policy that governs this reason. */
  kind: "sandbox_approval" | "rules";
  reason: string;
  /** What the model can do if nobody may be asked. */
  advice: string;
}

const UNTRUSTED: ApprovalReason = { kind: "sandbox_approval", reason: "This folder is not trusted.", advice: "" };

const FORCED_REMOVAL: ApprovalReason = {
  kind: "sandbox_approval",
  reason: "The command removes files by force (rm -f).",
  advice: "Name what should go, and remove it without forcing.",
};

function decide(
  approvalReasons: ApprovalReason[],
  sandboxed: boolean,
  { approvalPolicy: policy, sandbox }: Guard,
): Verdict {
  if (!sandboxed && sandbox.binding) {
    const reasons = approvalReasons.map(({ reason }) => reason);
    return { kind: "refuse", reason: [...reasons, "The administrator allows nothing outside the sandbox."].join("\n") };
  }
  if (approvalReasons.length === 0) return { kind: "run", sandboxed };
  const disallowed = approvalReasons.find(({ kind }) =>
    typeof policy === "string" ? policy === "never" : !policy.granular[kind],
  );
  if (!disallowed) return { kind: "ask", reason: approvalReasons.map(({ reason }) => reason).join("\n"), sandboxed };
  const reason = `${disallowed.reason}\nThat needs approval, and the approval policy does not allow asking. ${disallowed.advice}`;
  return { kind: "refuse", reason };
}

function describeMatchingRule(
  decision: Decision,
  commands: string[][],
  rules: Rules,
  { restricts }: Dialect,
): string | undefined {
  for (const rule of rules.prefixes.filter((each) => each.decision === decision)) {
    const prefix = commands.find((words) => restricts(rule, words))?.slice(0, rule.pattern.length);
    if (prefix) return `\`${prefix.join(" ")}\`${rule.justification ? `: ${rule.justification}` : "."}`;
  }
  return undefined;
}

export async function judgeCommand(command: CommandToJudge, guard: Guard): Promise<Verdict> {
  const { rules, sandbox } = guard;
  const { flavour = "posix" } = command;
  const dialect = flavour === "posix" ? POSIX : (await import("./windows/dialect.ts")).windowsDialect(flavour);
  const { visibleCommands, plainCommands, runsTrustedPrograms, removesByForce } = dialect;
  const restricted = rules.prefixes.flatMap(({ decision, pattern }) =>
    decision === "allow" ? [] : (pattern[0] ?? []),
  );
  const visible = await visibleCommands(command.script, ["rm", ...restricted]);
  const forbidden = describeMatchingRule("forbidden", visible, rules, dialect);
  if (forbidden) return { kind: "refuse", reason: `The user's rules forbid ${forbidden}` };
  const prompted = describeMatchingRule("prompt", visible, rules, dialect);

  const plain = (command.usesDefaultShell && plainCommands(command.script)) || [];
  const rulesApply = !prompted && !guard.isPlanning && !guard.isNarrowedByRole && plain.length > 0;
  const rulesCanAllow = async (): Promise<boolean> =>
    rulesApply && runsTrustedPrograms(plain, command.cwd, await command.path(), sandbox);
  if (plain.every((words) => isAllowed(rules, words)) && (await rulesCanAllow()))
    return { kind: "run", sandboxed: sandbox.binding === true };

  const isUntrusted = guard.approvalPolicy === "untrusted";
  const escalates = command.escalate && !sandbox.unrestricted;
  const approvalReasons: ApprovalReason[] = [];
  if (prompted) {
    approvalReasons.push({
      kind: "rules",
      reason: `A rule asks before ${prompted}`,
      advice: "Leave this step to the user.",
    });
  }
  if (escalates) {
    const reason = command.justification?.trim() || "The command would run outside the sandbox.";
    approvalReasons.push({
      kind: "sandbox_approval",
      reason,
      advice: "Work within the sandbox, without require_escalated.",
    });
  }
  const isAllowedByRule = (words: string[]): boolean => plain.length > 0 && isAllowed(rules, words);
  if (visible.some((words) => removesByForce(words) && !isAllowedByRule(words))) approvalReasons.push(FORCED_REMOVAL);
  if (isUntrusted) approvalReasons.push(UNTRUSTED);

  const verdict = decide(approvalReasons, !sandbox.unrestricted && !escalates, guard);
  // An allowed command runs outside the sandbox, so no rule is offered with a question about running inside it.
  if (verdict.kind !== "ask" || verdict.sandboxed || approvalReasons.includes(FORCED_REMOVAL)) return verdict;
  const prefix = prefixToOffer(plain, command.prefixRule, rules);
  return prefix && (await rulesCanAllow()) ? { ...verdict, prefix } : verdict;
}

/** Judges a file tool's writes. `sandboxed` says whether they all stay where a sandboxed command could write. */
export function judgeWrites(realPaths: string[], guard: Guard, accessTo: (realPath: string) => Access): Verdict {
  if (guard.isPlanning) {
    return { kind: "refuse", reason: "Plan mode changes no files. Describe this change in your plan instead." };
  }
  const outside = realPaths.filter((path) => accessTo(path) !== "write");
  const approvalReasons = guard.approvalPolicy === "untrusted" ? [UNTRUSTED] : [];
  if (outside.length > 0) {
    const reason = `The sandbox does not allow writing to ${outside.join(", ")}.`;
    approvalReasons.push({ kind: "sandbox_approval", reason, advice: "Tell the user if the task needs this change." });
  }
  return decide(approvalReasons, !guard.sandbox.unrestricted && outside.length === 0, guard);
}

/** Judges text that the model types into `script`, which began under `sandbox`. */
export function judgeTyping(script: string, sandbox: SandboxPolicy | undefined, guard: Guard): Verdict {
  if (!isWiderThan(sandbox, guard.sandbox)) return { kind: "run", sandboxed: sandbox !== undefined };
  const reason = `This is typed into \`${script}\`, which has more permissions than the sandbox gives.`;
  return decide([{ kind: "sandbox_approval", reason, advice: "Run it as a command of its own." }], false, guard);
}

/** Judges a connection that a sandboxed command makes through the proxy. A denial wins over everything else. */
export function judgeHost({ host, protocol }: Target, guard: Guard): Verdict {
  const { allowed = [], denied = [], isFixed = true } = guard.sandbox.proxy ?? {};
  const rules = guard.rules.network.filter((rule) => isNamedIn([rule.host], host));
  const isRuled = (decision: Decision) => rules.some((rule) => rule.decision === decision);
  if (isListedIn(denied, host) || isRuled("forbidden"))
    return { kind: "refuse", reason: `The user's settings deny ${host}.` };
  const isListed = isListedIn(allowed, host);
  if (!isListed && isFixed) return { kind: "refuse", reason: `${host} is not on the administrator's list of hosts.` };
  const isAllowedByRule = rules.some((rule) => rule.decision === "allow" && rule.protocol === protocol);
  if (!isRuled("prompt") && (isListed || isAllowedByRule)) return { kind: "run", sandboxed: true };
  const advice = `The user can add "${host}" = "allow" to the domains of features.network_proxy.`;
  const approvalReason: ApprovalReason = isRuled("prompt")
    ? { kind: "rules", reason: `A rule asks before ${host} is reached.`, advice: "Leave this step to the user." }
    : { kind: "sandbox_approval", reason: `${host} is not on the list of hosts that the sandbox may reach.`, advice };
  return decide([approvalReason], true, guard);
}

/** Whether the approval policy lets an MCP tool or server put a question to the person. */
export function mayAskAboutMcp(policy: ApprovalPolicy): boolean {
  return typeof policy === "string" ? policy !== "never" : policy.granular.mcp_elicitations;
}

/** Judges an MCP tool that needs approval. Its server runs outside the sandbox. */
export function judgeMcpCall(server: string, tool: string, { approvalPolicy, sandbox }: Guard): Verdict {
  if (approvalPolicy === "never" && sandbox.unrestricted) return { kind: "run", sandboxed: false };
  if (mayAskAboutMcp(approvalPolicy)) return { kind: "ask", reason: "", sandboxed: false };
  const advice = `The user can allow it with approval_mode = "approve" under tools.${tool} of ${server}.`;
  return {
    kind: "refuse",
    reason: `This MCP tool needs approval, and the approval policy does not allow asking. ${advice}`,
  };
}

/** Judges a command whose sandbox cannot start. Only a person can let it run without one. */
export function judgeUnsandboxed(reason: string, guard: Guard): Verdict {
  // Full access comes with the policy `never`, under which Plan mode could not even read.
  if (guard.sandbox.narrowsFullAccess) return { kind: "ask", reason, sandboxed: false };
  return decide([{ kind: "sandbox_approval", reason, advice: "Tell the user why commands cannot run." }], false, guard);
}
