// The sign-in menu: a table of methods, and the model servers that are running on this machine.
import { openInBrowser } from "../../host/browser.ts";
import { messageOf, UserError } from "../../host/errors.ts";
import type { AccountStatus, LocalServer, SignIn } from "../../protocol/account.ts";
import { save } from "../settings.ts";
import { clean, wrap } from "../text.ts";
import { style } from "../theme.ts";
import type { Screen } from "../ui.ts";
import { type Choice, choose } from "../views/menu.ts";
import { askText } from "../views/text-input.ts";
import { waitForBrowserSignIn } from "./browser-sign-in.ts";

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

async function useLocalServer(screen: Screen, { provider, name, models, toAddModel }: LocalServer): Promise<boolean> {
  if (models.length === 0) throw new UserError(`${name} has no model. ${toAddModel}`);
  const model = await choose(screen, {
    title: `Choose one of ${name}'s models`,
    subtitle: "It is saved in config.toml as your default. /model changes it.",
    choices: models.map((value) => ({ label: value, value })),
  });
  if (!model) return false;
  const keys = { model_provider: provider, model };
  await save(screen, keys);
  // A profile or a flag may name another model.
  screen.config = { ...screen.config, flags: { ...screen.config.flags, ...keys } };
  return true;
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

/** Resolves to false if the person quits. */
export async function signIn(screen: Screen, methods: AccountStatus["methods"]): Promise<boolean> {
  const offered = SIGN_IN_METHODS.filter(({ method, when }) => methods.includes(method) && (!when || when()));
  const servers = await screen.agent.request("model/localServers", { config: screen.config });
  const local = servers.map((server) => ({
    label: `Use ${server.name}`,
    description: "Running on this machine; no account needed",
    value: () => useLocalServer(screen, server),
  }));
  const choices: Choice<SignInMethod>[] = [...offered, ...local];
  let problem = "";
  for (;;) {
    const way = await choose(screen, {
      title: "Welcome to codEx",
      subtitle: "Sign in to OpenAI. For another provider or a local model, set model_provider in config.toml.",
      body: (width) => (problem ? wrap(style.error(clean(problem)), width) : []),
      choices,
      cancelLabel: "quit",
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
