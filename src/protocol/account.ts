// Who the person is to the provider, and what it offers.

export interface AccountStatus {
  account: { type: "apiKey" | "chatgpt" } | null;
  /** The provider takes the stored sign-in, and there is none that codEx can use. */
  needsSignIn: boolean;
}

export type SignIn = { type: "apiKey"; apiKey: string };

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
