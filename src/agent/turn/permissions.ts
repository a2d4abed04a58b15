// Widens a thread's sandbox at a person's word, by no more than was both asked and given. No hook or reviewer is heard.
import type { Host } from "../../host/host.ts";
import type { Permissions } from "../../protocol/questions.ts";
import { accessTo, widen } from "../../sandbox/policy.ts";
import type { RequestPermissions } from "../../tools/request-permissions.ts";
import type { CallContext } from "../../tools/tool.ts";
import type { Consents } from "../thread/consents.ts";
import type { ThreadSettings } from "../thread/settings.ts";
import type { Approvals } from "./approvals.ts";
import { Declined, DeclinedByUser } from "./declined.ts";
import type { Turn } from "./turn.ts";

interface Needs {
  turn: Turn;
  host: Host;
  settings: ThreadSettings;
  consents: Consents;
  approvals: Approvals;
}

function refuseUnasked(host: Host, { guard, config }: ThreadSettings, asked: Permissions): void {
  const policy = config.approvalPolicy;
  if (typeof policy === "string" ? policy === "never" : !policy.granular.request_permissions) {
    throw new Declined("The approval policy does not allow asking for permissions. Work within the sandbox.");
  }
  if (config.isProfileBinding) throw new Declined("The administrator does not allow widening the sandbox.");
  if (asked.network && config.hostFilter?.isRequired)
    throw new Declined("The administrator limits the network to some hosts.");
  const widened = widen(guard.sandbox, asked, config, host);
  const closed = asked.write.filter(
    (path) => accessTo(guard.sandbox, path) === "deny" || accessTo(widened, path) !== "write",
  );
  if (closed.length > 0) throw new Declined(`These are protected, and cannot be granted: ${closed.join(", ")}`);
}

export async function requestPermissions(
  { turn, host, settings, consents, approvals }: Needs,
  wanted: Permissions,
  reason: string,
  { itemId, signal }: CallContext,
): ReturnType<RequestPermissions> {
  const { sandbox } = consents.guardFor(settings, turn.id);
  const asked = {
    write: wanted.write.filter((path) => accessTo(sandbox, path) !== "write"),
    network: wanted.network && !sandbox.network,
  };
  if (asked.write.length === 0 && !asked.network) return { ...wanted, scope: "turn" };
  refuseUnasked(host, settings, asked);

  const answer = await approvals.askPerson(
    { type: "permissions", itemId, cwd: settings.config.cwd, reason, ...asked },
    signal,
  );
  if (answer.decision === "cancel") turn.stop();
  signal.throwIfAborted();
  if (answer.decision === "decline") throw new DeclinedByUser("The user did not grant this.", answer.reason);
  const { only = asked } = answer;
  const write = asked.write.filter((path) => only.write.includes(path));
  const network = asked.network && only.network;
  const lasts = answer.decision === "acceptForSession";
  consents.grant({ write, network }, settings, lasts ? undefined : turn.id);
  return {
    write: wanted.write.filter((path) => write.includes(path) || !asked.write.includes(path)),
    network: wanted.network && (network || sandbox.network),
    scope: lasts ? "session" : "turn",
  };
}
