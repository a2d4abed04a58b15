// The address and the credentials of Amazon Bedrock: a Bedrock key as bearer, or else AWS keys that sign each request.
// The files are read for each request, so that keys which another program has renewed take effect at once.
import { AwsV4Signer } from "aws4fetch";
import { UserError } from "../../../host/errors.ts";
import type { Env, Host } from "../../../host/host.ts";
import { BEDROCK_KEY_VARIABLE, BEDROCK_URL, type Provider } from "../../providers.ts";
import type { Access } from "../access.ts";
import { readProfile } from "./profile.ts";

const SERVICE = "bedrock-mantle";
const TABLE = "[model_providers.amazon-bedrock.aws]";

interface Keys {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
}

const profileName = ({ aws }: Provider, env: Env): string => aws?.profile || env.AWS_PROFILE || "default";

function regionOf(provider: Provider, host: Host): string {
  const { env } = host;
  const region =
    provider.aws?.region ||
    env.AWS_REGION ||
    env.AWS_DEFAULT_REGION ||
    readProfile(profileName(provider, env), host)?.region;
  if (!region) throw new UserError(`Amazon Bedrock needs a region. Set \`region\` in ${TABLE}, or AWS_REGION.`);
  // The region becomes part of the host's name.
  if (/^[a-z]+(-[a-z]+)+-\d+$/.test(region)) return region;
  throw new UserError(`${JSON.stringify(region)} is not an AWS region, such as us-east-1.`);
}

function keysInEnvironment(env: Env): Keys | undefined {
  const accessKeyId = env.AWS_ACCESS_KEY_ID?.trim();
  const secretAccessKey = env.AWS_SECRET_ACCESS_KEY?.trim();
  if (accessKeyId && secretAccessKey)
    return { accessKeyId, secretAccessKey, sessionToken: env.AWS_SESSION_TOKEN?.trim() || undefined };
  if (!accessKeyId && !secretAccessKey) return undefined;
  throw new UserError("Only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY is set. Amazon Bedrock needs both.");
}

function keysInProfile(name: string, host: Host): Keys {
  const profile = readProfile(name, host);
  if (!profile && name === "default") {
    const ways = `Set ${BEDROCK_KEY_VARIABLE}, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or \`profile\` in ${TABLE}`;
    throw new UserError(`Amazon Bedrock has no credentials. ${ways}.`);
  }
  if (!profile) throw new UserError(`There is no AWS profile "${name}" in the shared config and credentials files.`);
  const {
    aws_access_key_id: accessKeyId,
    aws_secret_access_key: secretAccessKey,
    aws_session_token: sessionToken,
  } = profile;
  // A role's profile may hold the keys that assume it, and those are another identity's.
  if (accessKeyId && secretAccessKey && !profile.role_arn) return { accessKeyId, secretAccessKey, sessionToken };
  const advice = "For SSO or a role, set the variables that `aws configure export-credentials --format env` prints";
  throw new UserError(
    `The AWS profile "${name}" has no keys of its own. ${advice}, and leave \`profile\` out of ${TABLE}.`,
  );
}

function signingWith(keys: Keys, region: string): Access {
  const { accessKeyId, secretAccessKey, sessionToken } = keys;
  return {
    signingKeys: {
      AWS_ACCESS_KEY_ID: accessKeyId,
      AWS_SECRET_ACCESS_KEY: secretAccessKey,
      AWS_SESSION_TOKEN: sessionToken,
    },
    async sign(url, request) {
      // The signature leaves out the request's other headers, which a proxy may change.
      const signed = { url: url.href, method: request.method, body: request.body };
      const { headers } = await new AwsV4Signer({ ...signed, ...keys, region, service: SERVICE }).sign();
      return { ...request, headers: { ...request.headers, ...headers.toJSON() } };
    },
  };
}

/** `configured` is a token that the provider's own settings give. A profile that they name wins over the environment. */
export function bedrockAccess(provider: Provider, host: Host, configured: string | undefined): Access {
  const env = provider.aws?.profile ? {} : host.env;
  const baseUrl =
    provider.base_url === BEDROCK_URL ? BEDROCK_URL.replace("REGION", regionOf(provider, host)) : undefined;
  const common = { baseUrl, headers: { "x-amzn-mantle-client-agent": "codex" } };
  const token = configured || env[BEDROCK_KEY_VARIABLE]?.trim();
  if (token) return { ...common, token };
  const keys = keysInEnvironment(env) ?? keysInProfile(profileName(provider, host.env), host);
  // The runtime's message for a bad header would quote the key.
  if (Object.values(keys).some((key = "") => /[^!-~]/.test(key))) {
    throw new UserError("An AWS key holds a space or a character that HTTP forbids. Copy it again.");
  }
  return { ...common, ...signingWith(keys, regionOf(provider, host)) };
}
