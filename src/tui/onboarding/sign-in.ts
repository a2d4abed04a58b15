// Signing in. Each way is one entry in a table.
import { openInBrowser } from "../../host/browser.ts";
import { messageOf } from "../../host/errors.ts";
import type { AccountStatus, SignIn } from "../../protocol/account.ts";
import { clean, wrap } from "../text.ts";
import { style } from "../theme.ts";
import type { Screen } from "../ui.ts";
import { type Choice, choose } from "../views/menu.ts";
import { askText } from "../views/text-input.ts";
import { localWays } from "./local.ts";
import { awaitVisit } from "./visit.ts";

/** Resolves to false if the person backed out. What it throws is shown in the menu. */
type Way = (screen: Screen) => Promise<boolean>;

async function attempt(screen: Screen, way: SignIn): Promise<boolean> {
  const started = await screen.agent.request("account/login/start", { config: screen.config, way });
  if (started.type === "chatgpt") openInBrowser(started.authUrl, process);
  return "loginId" in started ? awaitVisit(screen, started) : true;
}

function withSecret(title: string, placeholder: string, way: (secret: string) => SignIn): Way {
  return async (screen) => {
    const subtitle = "It is saved where only you can read it.";
    const secret = await askText(screen, { title, subtitle, placeholder, secret: true });
    return !!secret && attempt(screen, way(secret));
  };
}

const keyInEnvironment = (): string => process.env.OPENAI_API_KEY?.trim() ?? "";

const WAYS: (Choice<Way> & { method: AccountStatus["methods"][number]; when?(): unknown })[] = [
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

/** False if the person chose to leave. */
export async function signIn(screen: Screen, methods: AccountStatus["methods"]): Promise<boolean> {
  const ways = WAYS.filter(({ method, when }) => methods.includes(method) && (!when || when()));
  const choices = [...ways, ...(await localWays(screen))];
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
