// Signing in. Each way is one entry in a table.
import { messageOf } from "../../host/errors.ts";
import { clean, wrap } from "../text.ts";
import { style } from "../theme.ts";
import type { Screen } from "../ui.ts";
import { type Choice, choose } from "../views/menu.ts";
import { askText } from "../views/text-input.ts";
import { localWays } from "./local.ts";

/** Resolves to false if the person backed out. What it throws is shown in the menu. */
type Way = (screen: Screen) => Promise<boolean>;

async function withApiKey(screen: Screen): Promise<boolean> {
  const apiKey = await askText(screen, {
    title: "Paste your OpenAI API key",
    subtitle: "It is saved in auth.json, which only you can read.",
    placeholder: "sk-…",
    secret: true,
  });
  if (!apiKey) return false;
  await screen.agent.request("account/login/start", { config: screen.config, type: "apiKey", apiKey });
  return true;
}

const WAYS: Choice<Way>[] = [{ label: "Use an API key", description: "You pay for what you use", value: withApiKey }];

/** False if the person chose to leave. */
export async function signIn(screen: Screen): Promise<boolean> {
  const choices = [...WAYS, ...(await localWays(screen))];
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
