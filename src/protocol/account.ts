// Who the person is to the provider, and what it offers.
import * as v from "valibot";
import { flag, kind, number, text, texts } from "./fields.ts";

export type AccountStatus = v.InferOutput<typeof AccountStatus>;
export const AccountStatus = v.object({
  account: v.nullable(
    v.variant("type", [kind("apiKey", {}), kind("chatgpt", { email: v.nullable(text), planType: v.nullable(text) })]),
  ),
  /** The provider takes the stored sign-in, and there is none that it may use. */
  needsSignIn: flag,
  /** The provider is a built-in one that takes a key, and has none. */
  needsKey: v.optional(flag),
  /** The kinds of sign-in that the settings allow. */
  methods: v.array(v.picklist(["chatgpt", "api"])),
});

/** The chosen hosted provider's key, or else the stored sign-in. `advice` says how to use a key of the environment. */
export type LoginStatus = v.InferOutput<typeof LoginStatus>;
export const LoginStatus = v.variant("type", [
  kind("none", { advice: v.nullable(text) }),
  kind("apiKey", { maskedKey: text, providerName: v.optional(text) }),
  v.object({ type: v.picklist(["chatgpt", "accessToken"]) }),
]);

export type SignIn = v.InferOutput<typeof SignIn>;
export const SignIn = v.variant("type", [
  /** Without a `provider`, the key is OpenAI's. */
  kind("apiKey", { apiKey: text, provider: v.optional(text) }),
  kind("accessToken", { accessToken: text }),
  v.object({ type: v.picklist(["chatgpt", "chatgptDeviceCode"]) }),
]);

/** A sign-in without a `loginId` is complete. The others wait for the person to visit the address. */
export type StartedSignIn = v.InferOutput<typeof StartedSignIn>;
export const StartedSignIn = v.variant("type", [
  v.object({ type: v.picklist(["apiKey", "accessToken"]) }),
  kind("chatgpt", { loginId: text, authUrl: text }),
  kind("chatgptDeviceCode", { loginId: text, verificationUrl: text, userCode: text }),
]);

/** `removed` is false when nothing was stored. `warning` says why the sign-in could not be revoked. */
export type SignedOut = v.InferOutput<typeof SignedOut>;
export const SignedOut = v.object({ removed: flag, warning: v.nullable(text) });

/** `resetsAt` is in seconds since 1970. */
export type LimitWindow = v.InferOutput<typeof LimitWindow>;
const LimitWindow = v.object({
  usedPercent: number,
  windowDurationMins: v.nullable(number),
  resetsAt: v.nullable(number),
});

export type RateLimits = v.InferOutput<typeof RateLimits>;
export const RateLimits = v.object({
  primary: v.nullable(LimitWindow),
  secondary: v.nullable(LimitWindow),
  credits: v.nullable(v.object({ hasCredits: flag, unlimited: flag, balance: v.nullable(text) })),
});

export type ModelOffer = v.InferOutput<typeof ModelOffer>;
export const ModelOffer = v.object({
  model: text,
  displayName: text,
  /** What the model is for, in a few words. */
  description: v.nullable(text),
  /** The list price of a million tokens in US dollars, if it is known and no plan pays. */
  price: v.optional(v.object({ input: number, output: number })),
  /** A hidden model can be named, but menus leave it out. */
  hidden: flag,
  efforts: texts,
  defaultEffort: v.nullable(text),
  inputModalities: texts,
  /** It has the `priority` service tier. */
  hasFastTier: flag,
  /** The model that takes its place. */
  upgrade: v.nullable(text),
});

/** A model server on this machine. `provider` is its `model_provider`, and `toAddModel` is advice for an empty one. */
export type LocalServer = v.InferOutput<typeof LocalServer>;
export const LocalServer = v.object({ provider: text, name: text, models: texts, toAddModel: text });

/** The providers that config.toml defines. `chosen` may also be a built-in one. */
export const ProviderList = v.object({
  chosen: text,
  hasWebSearch: flag,
  hasImageGeneration: flag,
  configured: v.array(
    v.object({
      id: text,
      name: text,
      baseUrl: v.nullable(text),
      envKey: v.nullable(text),
      hasOtherAuth: flag,
      aws: v.nullable(v.object({ profile: v.nullable(text), region: v.nullable(text) })),
    }),
  ),
});

/** `key` is null unless the provider is a built-in one that needs only a key. Its `url` is where to make one. */
export type ProviderOffer = v.InferOutput<typeof ProviderOffer>;
export const ProviderOffer = v.object({
  provider: text,
  name: text,
  key: v.nullable(v.object({ variable: text, url: text, found: v.nullable(v.picklist(["environment", "stored"])) })),
});
