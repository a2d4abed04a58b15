// What the person has approved or granted in a thread. Each holds only under the profile and the mode in which they
// gave it.
import type { Host } from "../../host/host.ts";
import type { Approval, Permissions } from "../../protocol/questions.ts";
import type { Guard } from "../../sandbox/judge.ts";
import { widen } from "../../sandbox/policy.ts";
import { allowHost, allowPrefix } from "../../sandbox/rules/files.ts";
import type { PrefixRule } from "../../sandbox/rules/match.ts";
import type { ThreadSettings } from "./settings.ts";

const confinementOf = ({ config, guard }: ThreadSettings): string =>
  JSON.stringify([config.permissionProfile, guard.isPlanning]);

/** What "for this session" covers: this very command, this host, this MCP tool, or each of these files. */
function subjectsOf(approval: Approval, settings: ThreadSettings): string[] {
  const subject = (...parts: unknown[]) => JSON.stringify([confinementOf(settings), ...parts]);
  if (approval.type === "command") return [subject(approval.argv, approval.cwd, approval.sandboxed)];
  if (approval.type === "host") return [subject(approval.type, approval.host, approval.port)];
  return approval.type === "mcpToolCall"
    ? [subject(approval.server, approval.tool)]
    : approval.writes.map((path) => subject(path));
}

export class Consents {
  /** A grant with a `turnId` holds only in that turn. */
  private readonly grants: (Permissions & { confinement: string; turnId?: string })[] = [];

  constructor(
    private readonly host: Host,
    private readonly approved = new Set<string>(),
    /** The rules that have been saved since the files were last read. */
    private readonly newRules: PrefixRule[] = [],
  ) {}

  /** A sub-agent shares the approvals and the rules, and gets none of the grants. */
  forSubAgent(): Consents {
    return new Consents(this.host, this.approved, this.newRules);
  }

  covers(approval: Approval, settings: ThreadSettings): boolean {
    return subjectsOf(approval, settings).every((subject) => this.approved.has(subject));
  }

  approveForSession(approval: Approval, settings: ThreadSettings): void {
    for (const subject of subjectsOf(approval, settings)) this.approved.add(subject);
  }

  /** Saves a rule for a command or a host, or a setting for an MCP tool. */
  async approveForGood(approval: Approval, settings: ThreadSettings): Promise<void> {
    if (approval.type === "command" && approval.prefix) {
      await allowPrefix(this.host.codexHome, approval.prefix);
      this.newRules.push({ pattern: approval.prefix.map((word) => [word]), decision: "allow" });
    }
    if (approval.type === "host") {
      await allowHost(this.host.codexHome, approval.host, approval.protocol);
      this.approveForSession(approval, settings);
    }
    if (approval.type === "mcpToolCall" && approval.keyPath) {
      await (await import("../../config/edit.ts")).editConfig(this.host, [
        { keyPath: approval.keyPath, value: "approve" },
      ]);
      this.approveForSession(approval, settings);
    }
  }

  /** From now on the files alone say what the rules are, since the person may have removed one. */
  onRulesRead(): void {
    this.newRules.length = 0;
  }

  grant(permissions: Permissions, settings: ThreadSettings, turnId: string | undefined): void {
    this.grants.push({ ...permissions, confinement: confinementOf(settings), turnId });
  }

  /** What a turn's tools answer to right now. */
  guardFor(settings: ThreadSettings, id: string): Guard {
    const { guard, config } = settings;
    const held = this.grants.filter(
      ({ confinement, turnId = id }) => confinement === confinementOf(settings) && turnId === id,
    );
    const granted = { write: held.flatMap(({ write }) => write), network: held.some(({ network }) => network) };
    return {
      ...guard,
      sandbox: held.length > 0 ? widen(guard.sandbox, granted, config, this.host) : guard.sandbox,
      rules: { ...guard.rules, prefixes: [...guard.rules.prefixes, ...this.newRules] },
    };
  }
}
