// Decides whether an action runs, waits for a person, or is refused. Nothing here acts.
import type { ApprovalPolicy } from "../protocol/settings.ts";
import { accessTo, isWiderThan, type SandboxPolicy } from "./policy.ts";
import { prefixToOffer } from "./rules/allow.ts";
import { type Dialect, type Flavour, POSIX } from "./rules/dialect.ts";
import { type Decision, isAllowed, type Rules } from "./rules/match.ts";

export type Verdict =
  | { kind: "run"; sandboxed: boolean }
  | {
      kind: "ask";
      reason: string;
      /** How it runs once approved. */
      sandboxed: boolean;
      /** A rule that "always allow" may add. */
      prefix?: string[];
    }
  | {
      kind: "refuse";
      /** For the model. */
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

export interface CommandRequest {
  script: string;
  cwd: string;
  /** Of the shell that will run it. The default is `posix`. */
  flavour?: Flavour;
  usesDefaultShell: boolean;
  /** The PATH that the script will see. */
  path: () => Promise<string>;
  /** The model asks to run it outside the sandbox. */
  escalate: boolean;
  justification?: string;
  prefixRule?: string[];
}

/** One reason to ask. */
interface Concern {
  /** The switch of a granular policy that governs it. */
  kind: "sandbox_approval" | "rules";
  reason: string;
  /** What the model can do if nobody may be asked. */
  advice: string;
}

const UNTRUSTED: Concern = { kind: "sandbox_approval", reason: "This folder is not trusted.", advice: "" };

const FORCED_REMOVAL: Concern = {
  kind: "sandbox_approval",
  reason: "The command removes files by force (rm -f).",
  advice: "Name what should go, and remove it without -f or -Force.",
};

function decide(concerns: Concern[], sandboxed: boolean, { approvalPolicy: policy, sandbox }: Guard): Verdict {
  if (!sandboxed && sandbox.binding) {
    const reasons = concerns.map(({ reason }) => reason);
    return { kind: "refuse", reason: [...reasons, "The administrator allows nothing outside the sandbox."].join("\n") };
  }
  if (concerns.length === 0) return { kind: "run", sandboxed };
  const barred = concerns.find(({ kind }) =>
    typeof policy === "string" ? policy === "never" : !policy.granular[kind],
  );
  if (!barred) return { kind: "ask", reason: concerns.map(({ reason }) => reason).join("\n"), sandboxed };
  const reason = `${barred.reason}\nThat needs approval, and the approval policy does not allow asking. ${barred.advice}`;
  return { kind: "refuse", reason };
}

/** Says which rule with this decision one of the commands meets, if any does. */
function ruleMet(decision: Decision, commands: string[][], rules: Rules, { restricts }: Dialect): string | undefined {
  for (const rule of rules.prefixes.filter((each) => each.decision === decision)) {
    const prefix = commands.find((words) => restricts(rule, words))?.slice(0, rule.pattern.length);
    if (prefix) return `\`${prefix.join(" ")}\`${rule.justification ? `: ${rule.justification}` : "."}`;
  }
  return undefined;
}

export async function judgeCommand(command: CommandRequest, guard: Guard): Promise<Verdict> {
  const { rules, sandbox } = guard;
  const { flavour = "posix" } = command;
  const dialect = flavour === "posix" ? POSIX : (await import("./windows/dialect.ts")).windowsDialect(flavour);
  const { visibleCommands, plainCommands, runsTrustedPrograms, removesByForce } = dialect;
  const restricted = rules.prefixes.flatMap(({ decision, pattern }) =>
    decision === "allow" ? [] : (pattern[0] ?? []),
  );
  const visible = await visibleCommands(command.script, ["rm", ...restricted]);
  const forbidden = ruleMet("forbidden", visible, rules, dialect);
  if (forbidden) return { kind: "refuse", reason: `The user's rules forbid ${forbidden}` };
  const prompted = ruleMet("prompt", visible, rules, dialect);

  const plain = (command.usesDefaultShell && plainCommands(command.script)) || [];
  const rulesApply = !prompted && !guard.isPlanning && !guard.isNarrowedByRole && plain.length > 0;
  const rulesCanAllow = async (): Promise<boolean> =>
    rulesApply && runsTrustedPrograms(plain, command.cwd, await command.path(), sandbox);
  if (plain.every((words) => isAllowed(rules, words)) && (await rulesCanAllow()))
    return { kind: "run", sandboxed: sandbox.binding === true };

  const isUntrusted = guard.approvalPolicy === "untrusted";
  const escalates = command.escalate && !sandbox.unrestricted;
  const concerns: Concern[] = [];
  if (prompted) {
    concerns.push({ kind: "rules", reason: `A rule asks before ${prompted}`, advice: "Leave this step to the user." });
  }
  if (escalates) {
    const reason = command.justification?.trim() || "The command would run outside the sandbox.";
    concerns.push({ kind: "sandbox_approval", reason, advice: "Work within the sandbox, without require_escalated." });
  }
  const isExcused = (words: string[]): boolean => plain.length > 0 && isAllowed(rules, words);
  if (visible.some((words) => removesByForce(words) && !isExcused(words))) concerns.push(FORCED_REMOVAL);
  if (isUntrusted) concerns.push(UNTRUSTED);

  const verdict = decide(concerns, !sandbox.unrestricted && !escalates, guard);
  // An allowed command runs outside the sandbox, so no rule is offered with a question about running inside it.
  if (verdict.kind !== "ask" || verdict.sandboxed || concerns.includes(FORCED_REMOVAL)) return verdict;
  const prefix = prefixToOffer(plain, command.prefixRule, rules);
  return prefix && (await rulesCanAllow()) ? { ...verdict, prefix } : verdict;
}

/** For file tools. `sandboxed` says whether every write stays where the sandbox would let a command write. */
export function judgeWrites(realPaths: string[], guard: Guard): Verdict {
  if (guard.isPlanning) {
    return { kind: "refuse", reason: "Plan mode changes no files. Describe this change in your plan instead." };
  }
  const outside = realPaths.filter((path) => accessTo(guard.sandbox, path) !== "write");
  const concerns = guard.approvalPolicy === "untrusted" ? [UNTRUSTED] : [];
  if (outside.length > 0) {
    const reason = `The sandbox does not allow writing to ${outside.join(", ")}.`;
    concerns.push({ kind: "sandbox_approval", reason, advice: "Tell the user if the task needs this change." });
  }
  return decide(concerns, !guard.sandbox.unrestricted && outside.length === 0, guard);
}

/** For text that the model types into `script`, which began under `sandbox`. */
export function judgeTyping(script: string, sandbox: SandboxPolicy | undefined, guard: Guard): Verdict {
  if (!isWiderThan(sandbox, guard.sandbox)) return { kind: "run", sandboxed: sandbox !== undefined };
  const reason = `This is typed into \`${script}\`, which has more permissions than the sandbox gives.`;
  return decide([{ kind: "sandbox_approval", reason, advice: "Run it as a command of its own." }], false, guard);
}

/** Whether the approval policy lets an MCP tool or server put a question to the person. */
export function mayAskAboutMcp(policy: ApprovalPolicy): boolean {
  return typeof policy === "string" ? policy !== "never" : policy.granular.mcp_elicitations;
}

/** For an MCP tool that needs approval. Its server runs outside the sandbox. */
export function judgeMcpCall(server: string, tool: string, { approvalPolicy, sandbox }: Guard): Verdict {
  if (approvalPolicy === "never" && sandbox.unrestricted) return { kind: "run", sandboxed: false };
  if (mayAskAboutMcp(approvalPolicy)) return { kind: "ask", reason: "", sandboxed: false };
  const advice = `The user can allow it with approval_mode = "approve" under tools.${tool} of ${server}.`;
  return {
    kind: "refuse",
    reason: `This MCP tool needs approval, and the approval policy does not allow asking. ${advice}`,
  };
}

/** For a command whose sandbox cannot start. Only a person can let it run without one. */
export function judgeUnsandboxed(reason: string, guard: Guard): Verdict {
  // Full access comes with the policy `never`, under which Plan mode could not even read.
  if (guard.sandbox.narrowsFullAccess) return { kind: "ask", reason, sandboxed: false };
  return decide([{ kind: "sandbox_approval", reason, advice: "Tell the user why commands cannot run." }], false, guard);
}
