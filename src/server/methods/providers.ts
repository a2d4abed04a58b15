// The model providers in config.toml.
import * as v from "valibot";
import { UserError } from "../../host/errors.ts";
import { flag, text } from "../../protocol/fields.ts";
import type { Result } from "../../protocol/requests.ts";
import type { ClientHub } from "../hub.ts";
import { type Methods, method } from "../method.ts";
import { maybeText, Nothing } from "../shapes.ts";
import { Written, write } from "./config.ts";

const Provider = v.looseObject({ id: text, name: text, canEdit: flag, baseUrl: maybeText });
const OPENAI = { id: "openai", name: "OpenAI", canEdit: false, baseUrl: null, settings: { type: "openai" } };

const Gateway = v.object({
  type: v.literal("customGateway"),
  providerId: maybeText,
  name: v.optional(v.pipe(text, v.regex(/\S/, "Expected a name"))),
  baseUrl: v.nullish(v.pipe(text, v.url(), v.regex(/^https?:/, "Expected an http or https URL"))),
  envKey: v.nullish(v.pipe(text, v.regex(/^[A-Za-z_]\w*$/, "Expected the name of a variable, and not the key itself"))),
});

const BEDROCK = "amazon-bedrock";
const Bedrock = v.object({
  type: v.literal("bedrock"),
  providerId: v.literal(BEDROCK),
  profile: maybeText,
  region: maybeText,
});

const listProviders = (hub: ClientHub) => hub.agent.request("modelProvider/list", { config: {} });

function providerFrom({ envKey, hasOtherAuth, aws, ...rest }: Result<"modelProvider/list">["configured"][number]) {
  const auth = hasOtherAuth
    ? { mode: "externallyConfigured", envKey }
    : envKey
      ? { mode: "environmentVariable", envKey }
      : { mode: "none" };
  return { ...rest, canEdit: true, settings: aws ? { type: "bedrock", ...aws } : { type: "customGateway", auth } };
}

/** A new provider's id is made from its name. */
function newId(name: string, taken: string[]): string {
  const stem =
    name
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join("-") ?? "gateway";
  let id = stem;
  for (let number = 2; taken.includes(id); number++) id = `${stem}-${number}`;
  return id;
}

function gatewayKeys({ providerId, name, baseUrl, envKey }: v.InferOutput<typeof Gateway>, ids: string[]) {
  if (providerId && !ids.includes(providerId))
    throw new UserError(`settings.providerId: There is no provider ${providerId} to edit.`);
  if (baseUrl === null || (!providerId && !baseUrl))
    throw new UserError("settings.baseUrl: A gateway needs an address.");
  const id = providerId || newId(name ?? "", [...ids, BEDROCK, "openai", "ollama", "lmstudio", "llamacpp"]);
  return { id, values: { name: name ?? (providerId ? undefined : id), base_url: baseUrl, env_key: envKey } };
}

export const PROVIDER_METHODS: Methods = {
  "modelProvider/list": method({
    params: Nothing,
    result: v.object({ data: v.array(Provider), defaultProviderId: text, canChangeDefault: flag }),
    async run(_, { hub }) {
      const { chosen, configured } = await listProviders(hub);
      const { required } = await hub.agent.request("config/values", { config: {} });
      return {
        data: [...configured.map(providerFrom), OPENAI],
        defaultProviderId: chosen,
        canChangeDefault: !required?.model_provider,
      };
    },
  }),
  "modelProvider/capabilities/read": method({
    params: Nothing,
    result: v.object({ imageGeneration: flag, webSearch: flag }),
    async run(_, { hub }) {
      const { hasImageGeneration, hasWebSearch } = await listProviders(hub);
      return { imageGeneration: hasImageGeneration, webSearch: hasWebSearch };
    },
  }),
  "modelProvider/default/set": method({
    params: v.object({ providerId: text }),
    result: Written,
    async run({ providerId }, { hub }) {
      await hub.agent.request("config/check", { config: { flags: { model_provider: providerId } } });
      return write(hub, [{ keyPath: "model_provider", value: providerId, mergeStrategy: "replace" }], {});
    },
  }),
  "modelProvider/config/write": method({
    params: v.object({ settings: v.variant("type", [Gateway, Bedrock]) }),
    result: v.object({ provider: Provider }),
    async run({ settings }, { hub }) {
      const ids = (await listProviders(hub)).configured.map(({ id }) => id);
      const { id, values } =
        settings.type === "bedrock"
          ? { id: BEDROCK, values: { "aws.profile": settings.profile, "aws.region": settings.region } }
          : gatewayKeys(settings, ids);
      // Null removes a key, and one that is absent stays as it is.
      const edits = Object.entries(values).flatMap(([key, value]) =>
        value === undefined ? [] : { keyPath: ["model_providers", id, ...key.split(".")], value },
      );
      await hub.agent.request("config/batchWrite", { edits });
      const written = (await listProviders(hub)).configured.find((provider) => provider.id === id);
      if (!written) throw new UserError(`settings: They set nothing for the provider ${id}.`);
      return { provider: providerFrom(written) };
    },
  }),
};
