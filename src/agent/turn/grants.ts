// Widens a thread's sandbox at a person's word, by no more than was both asked and given. No hook or reviewer is heard.
import type { Host } from "../../host/host.ts";
import type { Permissions } from "../../protocol/agent.ts";
import type { Guard } from "../../sandbox/judge.ts";
import { accessTo, planningPolicy, widen } from "../../sandbox/policy.ts";
import { Declined, DeclinedByUser, type ToolContext } from "../../tools/tool.ts";
import type { Setup } from "../thread/settings.ts";
import type { Turn } from "./turn.ts";

/** What the person has approved or granted holds only while this stays the same. */
export function confinementOf({ config, guard }: Setup): string {
  return JSON.stringify([config.permissionProfile, guard.isPlanning]);
}

/** The thread's guard, narrowed for Plan mode. */
export function baseGuardOf({ guard, config, extensions }: Setup, host: Host): Guard {
  return guard.isPlanning ? { ...guard, sandbox: planningPolicy(config, host, extensions.skillFolders) } : guard;
}

/** What the turn's tools answer to right now. */
export function guardOf({ id, bench, setup }: Turn): Guard {
  const guard = baseGuardOf(setup, bench.host);
  const held = bench.granted.filter(
    ({ confinement, turnId = id }) => confinement === confinementOf(setup) && turnId === id,
  );
  if (held.length === 0) return guard;
  const all = { write: held.flatMap(({ write }) => write), network: held.some(({ network }) => network) };
  return { ...guard, sandbox: widen(guard.sandbox, all, setup.config, bench.host) };
}

function refuseUnasked({ bench, setup }: Turn, asked: Permissions): void {
  const { config } = setup;
  const guard = baseGuardOf(setup, bench.host);
  const policy = config.approvalPolicy;
  if (typeof policy === "string" ? policy === "never" : !policy.granular.request_permissions) {
    throw new Declined("The approval policy does not allow asking for permissions. Work within the sandbox.");
  }
  if (config.isProfileBinding) throw new Declined("The administrator does not allow widening the sandbox.");
  const widened = widen(guard.sandbox, asked, config, bench.host);
  const closed = asked.write.filter(
    (path) => accessTo(guard.sandbox, path) === "deny" || accessTo(widened, path) !== "write",
  );
  if (closed.length > 0) throw new Declined(`These are protected, and cannot be granted: ${closed.join(", ")}`);
}

export async function requestPermissions(
  turn: Turn,
  itemId: string,
  wanted: Permissions,
  reason: string,
  signal: AbortSignal,
): ReturnType<ToolContext["requestPermissions"]> {
  const { frontEnd, log, granted } = turn.bench;
  const { cwd } = turn.setup.config;
  const { sandbox } = guardOf(turn);
  const asked = {
    write: wanted.write.filter((path) => accessTo(sandbox, path) !== "write"),
    network: wanted.network && !sandbox.network,
  };
  if (asked.write.length === 0 && !asked.network) return { ...wanted, scope: "turn" };
  refuseUnasked(turn, asked);

  const place = { threadId: log.meta.id, turnId: turn.id, itemId, cwd };
  const answer = await turn.questions.track(frontEnd.ask({ type: "permissions", ...place, reason, ...asked }, signal));
  if (answer.decision === "cancel") turn.stop();
  signal.throwIfAborted();
  if (answer.decision === "decline") throw new DeclinedByUser("The user did not grant this.", answer.reason);
  const { only = asked } = answer;
  const write = asked.write.filter((path) => only.write.includes(path));
  const network = asked.network && only.network;
  const lasts = answer.decision === "acceptForSession";
  granted.push({ write, network, confinement: confinementOf(turn.setup), turnId: lasts ? undefined : turn.id });
  return {
    write: wanted.write.filter((path) => write.includes(path) || !asked.write.includes(path)),
    network: wanted.network && (network || sandbox.network),
    scope: lasts ? "session" : "turn",
  };
}
