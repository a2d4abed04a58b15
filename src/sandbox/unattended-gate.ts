// The hosts that a program reaches when nobody is there to ask: those that the settings and the rules list.
import type { Config } from "../config/config.ts";
import { type Guard, judgeHost } from "./judge.ts";
import type { HostGate } from "./network/hosts.ts";
import type { SandboxPolicy } from "./policy.ts";
import { loadRules } from "./rules/files.ts";

export async function unattendedGate(
  config: Config,
  sandbox: SandboxPolicy,
  report: (text: string) => void,
): Promise<HostGate> {
  const guard: Guard = { approvalPolicy: "never", sandbox, rules: await loadRules(config) };
  return {
    async refusalOf(target) {
      const verdict = judgeHost(target, guard);
      return verdict.kind === "run" ? undefined : verdict.reason;
    },
    report: (problem) => report(`[sandbox] ${problem}`),
  };
}
