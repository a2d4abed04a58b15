// The sign-in menu: OpenAI's methods, the hosted providers, and the model servers that are running on this machine.
import { openInBrowser } from "../../host/browser.ts";
import { messageOf, UserError } from "../../host/errors.ts";
import type { AccountStatus, LocalServer, ProviderOffer, SignIn } from "../../protocol/account.ts";
import { save } from "../settings.ts";
import { clean, wrap } from "../text.ts";
import { style } from "../theme.ts";
import type { Screen } from "../ui.ts";
import { type Choice, choose, type MenuOptions } from "../views/menu.ts";
import { askText } from "../views/text-input.ts";
import { waitForBrowserSignIn } from "./browser-sign-in.ts";
import { chooseProvider, describeKey, ensureKey } from "./providers.ts";

/** A method resolves to false if the person backed out. What it throws is shown in the menu. */
type SignInMethod = (screen: Screen) => Promise<boolean>;

async function attempt(screen: Screen, way: SignIn): Promise<boolean> {
  const started = await screen.agent.request("account/login/start", { config: screen.config, way });
  if (started.type === "chatgpt") openInBrowser(started.authUrl, process);
  return "loginId" in started ? waitForBrowserSignIn(screen, started) : true;
}

function withSecret(title: string, placeholder: string, way: (secret: string) => SignIn): SignInMethod {
  return async (screen) => {
    const subtitle = "It is saved where only you can read it.";
    const secret = await askText(screen, { title, subtitle, placeholder, secret: true });
    return !!secret && attempt(screen, way(secret));
  };
}

async function makeDefault(screen: Screen, keys: { model_provider: string; model?: string }): Promise<true> {
  await save(screen, keys);
  // A profile or a flag may name another provider or model.
  screen.config = { ...screen.config, flags: { ...screen.config.flags, ...keys } };
  return true;
}

async function useProvider(screen: Screen, offer: ProviderOffer | undefined): Promise<boolean> {
  return !!offer && (await ensureKey(screen, offer)) && makeDefault(screen, { model_provider: offer.provider });
}

async function useLocalServer(screen: Screen, { provider, name, models, toAddModel }: LocalServer): Promise<boolean> {
  if (models.length === 0) throw new UserError(`${name} has no model. ${toAddModel}`);
  const model = await choose(screen, {
    title: `Choose one of ${name}'s models`,
    subtitle: "It is saved in config.toml as your default. /model changes it.",
    choices: models.map((value) => ({ label: value, value })),
  });
  return !!model && makeDefault(screen, { model_provider: provider, model });
}

const keyInEnvironment = (): string => process.env.OPENAI_API_KEY?.trim() ?? "";

const SIGN_IN_METHODS: (Choice<SignInMethod> & { method: AccountStatus["methods"][number]; when?(): unknown })[] = [
  {
    label: "Sign in with ChatGPT",
    description: "Uses your plan; opens the browser",
    method: "chatgpt",
    value: (screen) => attempt(screen, { type: "chatgpt" }),
  },
  {
    label: "Sign in with a device code",
    description: "The same, from another device",
    method: "chatgpt",
    value: (screen) => attempt(screen, { type: "chatgptDeviceCode" }),
  },
  {
    label: "Use an API key",
    description: "You pay for what you use",
    method: "api",
    value: withSecret("Paste your OpenAI API key", "sk-…", (apiKey) => ({ type: "apiKey", apiKey })),
  },
  {
    label: "Use OPENAI_API_KEY",
    description: "Saves the key that this variable holds",
    method: "api",
    when: keyInEnvironment,
    value: (screen) => attempt(screen, { type: "apiKey", apiKey: keyInEnvironment() }),
  },
  {
    label: "Use an access token",
    description: "From a ChatGPT workspace",
    method: "chatgpt",
    value: withSecret("Paste your access token", "at-…", (accessToken) => ({ type: "accessToken", accessToken })),
  },
];

function openAiChoices(methods: AccountStatus["methods"]): Choice<SignInMethod>[] {
  return SIGN_IN_METHODS.filter(({ method, when }) => methods.includes(method) && (!when || when()));
}

/** A provider whose key is at hand has a line of its own. */
function hostedChoices(offers: ProviderOffer[]): Choice<SignInMethod>[] {
  const hosted = offers.filter(({ key }) => key);
  const ready = hosted
    .filter(({ key }) => key?.found)
    .map((offer) => ({
      label: `Use ${offer.name}`,
      description: describeKey(offer),
      value: (screen: Screen) => useProvider(screen, offer),
    }));
  const another: Choice<SignInMethod> = {
    label: "Use another provider",
    description: "Anthropic, Gemini, DeepSeek and more",
    value: async (screen) =>
      useProvider(screen, await chooseProvider(screen, hosted, "It is saved as your default. /model changes it.")),
  };
  return hosted.length > 0 ? [...ready, another] : [];
}

/** Resolves to false if the person backs out. */
export function signInToOpenAi(screen: Screen, methods: AccountStatus["methods"]): Promise<boolean> {
  return tryUntilDone(screen, { title: "Sign in to OpenAI", choices: openAiChoices(methods) });
}

/** Resolves to false if the person quits. With `needsKey`, the saved provider is a hosted one that has lost its key. */
export async function welcome(screen: Screen, methods: AccountStatus["methods"], needsKey = false): Promise<boolean> {
  const offers = await screen.agent.request("model/providers", { config: screen.config });
  const openAi = openAiChoices(methods).map((choice) => ({
    ...choice,
    value: async () => (await choice.value(screen)) && (!needsKey || makeDefault(screen, { model_provider: "openai" })),
  }));
  const servers = await screen.agent.request("model/localServers", { config: screen.config });
  const local = servers.map((server) => ({
    label: `Use ${server.name}`,
    description: "Running on this machine; no account needed",
    value: () => useLocalServer(screen, server),
  }));
  return tryUntilDone(screen, {
    title: "Welcome to codEx",
    subtitle: `${needsKey ? "Your provider has no key. " : ""}Sign in to OpenAI, or choose another provider.`,
    choices: [...openAi, ...hostedChoices(offers), ...local],
    cancelLabel: "quit",
  });
}

async function tryUntilDone(screen: Screen, menu: MenuOptions<SignInMethod>): Promise<boolean> {
  let problem = "";
  for (;;) {
    const way = await choose(screen, {
      ...menu,
      body: (width) => (problem ? wrap(style.error(clean(problem)), width) : []),
    });
    if (!way) return false;
    try {
      if (await way(screen)) return true;
      problem = "";
    } catch (error) {
      problem = messageOf(error);
    }
  }
}
