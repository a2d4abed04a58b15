// Who the person is to the provider, and what it offers.

export interface AccountStatus {
  account: { type: "apiKey" } | { type: "chatgpt"; email: string | null; planType: string | null } | null;
  /** The provider takes the stored sign-in, and there is none that it may use. */
  needsSignIn: boolean;
  /** The kinds of sign-in that the settings allow. */
  methods: ("chatgpt" | "api")[];
}

export type SignIn =
  | { type: "apiKey"; apiKey: string }
  | { type: "accessToken"; accessToken: string }
  | { type: "chatgpt" | "chatgptDeviceCode" };

/** One without a `loginId` is complete. The others wait for the person to visit the address. */
export type StartedSignIn =
  | { type: "apiKey" | "accessToken" }
  | { type: "chatgpt"; loginId: string; authUrl: string }
  | { type: "chatgptDeviceCode"; loginId: string; verificationUrl: string; userCode: string };

export interface SignedOut {
  /** False when nothing was stored. */
  removed: boolean;
  /** Why the sign-in could not be revoked. */
  warning: string | null;
}

export interface LimitWindow {
  usedPercent: number;
  windowDurationMins: number | null;
  /** In seconds since 1970. */
  resetsAt: number | null;
}

export interface RateLimits {
  primary: LimitWindow | null;
  secondary: LimitWindow | null;
  credits: { hasCredits: boolean; unlimited: boolean; balance: string | null } | null;
}

export interface ModelOffer {
  model: string;
  displayName: string;
  /** Usable by name, but not for menus. */
  hidden: boolean;
  efforts: string[];
  defaultEffort: string | null;
  /** It has the `priority` service tier. */
  hasFastTier: boolean;
  /** The model that takes its place. */
  upgrade: string | null;
}

/** A model server that is running on this machine. */
export interface LocalServer {
  /** The `model_provider` that leads to it. */
  provider: string;
  name: string;
  models: string[];
  /** Advice for when it has none. */
  toAddModel: string;
}
