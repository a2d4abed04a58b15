// Signing in with a code that the person enters on any device, for machines without a browser.
import { setTimeout as sleep } from "node:timers/promises";
import * as v from "valibot";
import { UserError } from "../../../host/errors.ts";
import { ModelFailure } from "../../failures.ts";
import { callJson } from "../../json-call.ts";
import { type LoginContext, requireAllowed } from "../login.ts";
import { CLIENT_ID, exchangeCode, issuerUrl, storeTokens } from "./issuer.ts";

export interface DeviceSignIn {
  verificationUrl: string;
  userCode: string;
  /** Settles once the sign-in is stored or has failed. */
  done: Promise<void>;
}

const VALID_MINUTES = 15;

const seconds = v.pipe(v.union([v.string(), v.number()]), v.transform(Number), v.number(), v.gtValue(0));
const Code = v.object({ device_auth_id: v.string(), user_code: v.string(), interval: v.fallback(seconds, 5) });
const Approval = v.object({ authorization_code: v.string(), code_verifier: v.string() });

async function awaitApproval(
  caller: LoginContext,
  { interval, ...body }: v.InferOutput<typeof Code>,
  signal: AbortSignal,
): Promise<void> {
  const call = { url: issuerUrl(caller, "/api/accounts/deviceauth/token"), body, signal };
  for (
    const end = Date.now() + VALID_MINUTES * 60_000;
    Date.now() < end;
    await sleep(interval * 1000, null, { signal })
  ) {
    const approval = await callJson(caller, call, Approval).catch((error: unknown) => {
      // 403 and 404 mean "not yet", and a passing fault need not cost the person their code.
      if (!(error instanceof ModelFailure) || error.kind === "fatal" || error.status === 401) throw error;
    });
    if (!approval) continue;
    const { authorization_code: code, code_verifier } = approval.value;
    const redirect_uri = issuerUrl(caller, "/deviceauth/callback").href;
    return storeTokens(caller, await exchangeCode(caller, { code, redirect_uri, code_verifier }, signal), null);
  }
  throw new UserError(`The code was not entered within ${VALID_MINUTES} minutes. Sign in again for a new one.`);
}

export async function startDeviceSignIn(caller: LoginContext, signal: AbortSignal): Promise<DeviceSignIn> {
  requireAllowed("chatgpt", caller.settings);
  const call = { url: issuerUrl(caller, "/api/accounts/deviceauth/usercode"), body: { client_id: CLIENT_ID }, signal };
  const { value: code } = await callJson(caller, call, Code);
  const verificationUrl = issuerUrl(caller, "/codex/device").href;
  return { verificationUrl, userCode: code.user_code, done: awaitApproval(caller, code, signal) };
}
