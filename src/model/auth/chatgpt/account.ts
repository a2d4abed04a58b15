// Reads the account of a ChatGPT sign-in. The claims of its tokens are not verified here: the service does that.

import * as v from "valibot";
import type { Settings } from "../../../config/schema.ts";
import { UserError } from "../../../host/errors.ts";
import { maybe, parseJsonAs } from "../../../host/lenient.ts";
import type { Tokens } from "../login.ts";

const text = maybe(v.string());

export const Account = v.object({
  email: text,
  chatgpt_account_id: text,
  chatgpt_user_id: text,
  chatgpt_plan_type: text,
  chatgpt_account_is_fedramp: maybe(v.boolean()),
});
export type Account = v.InferOutput<typeof Account>;

const ACCOUNT_CLAIM = "https://api.openai.com/auth";
const Claims = v.object({ exp: maybe(v.number()), email: text, [ACCOUNT_CLAIM]: maybe(Account) });

export function claimsOf(jwt: string): v.InferOutput<typeof Claims> {
  const payload = Buffer.from(jwt.split(".")[1] ?? "", "base64url").toString();
  return parseJsonAs(Claims, payload) ?? {};
}

export function accountOf({ id_token, account_id }: Tokens): Account {
  const { email, [ACCOUNT_CLAIM]: account } = claimsOf(id_token);
  return { ...account, email, chatgpt_account_id: account_id ?? account?.chatgpt_account_id };
}

export function allowedWorkspaces({ forced_chatgpt_workspace_id: forced = [] }: Settings): string[] {
  return [forced].flat().filter(Boolean);
}

export function requireAllowedWorkspace({ chatgpt_account_id: id = "" }: Account, settings: Settings): void {
  const allowed = allowedWorkspaces(settings);
  if (allowed.length === 0 || allowed.includes(id)) return;
  const rule = `forced_chatgpt_workspace_id allows only ${allowed.join(", ")}`;
  throw new UserError(`This sign-in is to another workspace, and ${rule}. Run \`codex login\` and choose that one.`);
}
