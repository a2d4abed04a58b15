// Names the cause of a failure as Codex does, since its clients choose by that name what to show and whether to retry.
import { messageOf } from "../host/errors.ts";
import type { TurnFailure } from "../protocol/items.ts";
import { ModelFailure } from "./failures.ts";

const KIND_OF_CODE: [RegExp, string][] = [
  [/^api_key_spend_limit_exceeded$/, "apiKeySpendLimitExceeded"],
  [/^project_spend_limit_exceeded$/, "projectSpendLimitExceeded"],
  [/^organization_spend_limit_exceeded$/, "organizationSpendLimitExceeded"],
  [/^(server_is_overloaded|overloaded_error)$/, "serverOverloaded"],
  [/^(slow_down|rate_limit_exceeded)$/, "rateLimitExceeded"],
  [/^model_not_found$/, "modelNotFound"],
  [/^cyber_policy$/, "cyberPolicy"],
  [/^bio_policy$/, "bioPolicy"],
  [/^misalignment_policy_violation$/, "misalignmentPolicyViolation"],
];

function kindOf({ kind, status, codes, isOutOfQuota }: ModelFailure): string | undefined {
  if (kind === "overflow") return "contextWindowExceeded";
  const named = KIND_OF_CODE.find(([pattern]) => codes.some((code) => pattern.test(code)));
  if (named) return named[1];
  if (isOutOfQuota) return "usageLimitExceeded";
  if (kind === "fatal") return undefined;
  if (status === 500) return "internalServerError";
  if (status === 429) return "responseTooManyFailedAttempts";
  return status || kind === "unreachable" ? "httpConnectionFailed" : "responseStreamDisconnected";
}

export function describeFailure(error: unknown): TurnFailure {
  const message = messageOf(error);
  if (!(error instanceof ModelFailure)) return { message };
  const kind = kindOf(error);
  return kind ? { message, kind, httpStatus: error.status, resetsAt: error.resetsAt } : { message };
}
