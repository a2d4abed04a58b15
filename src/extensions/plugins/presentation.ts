// How a plugin's manifest asks to be shown. A field of the wrong type is left out, as is a picture outside the plugin.
import * as v from "valibot";
import { maybe } from "../../host/lenient.ts";
import type { ListedPlugin } from "../../protocol/extensions.ts";
import { orWarn, readJsonLayer } from "../entries.ts";
import { manifestIn, pathWithin } from "./manifest.ts";

const text = v.fallback(v.nullish(v.string(), null), null);
const texts = v.fallback(v.optional(v.array(v.string()), []), []);
const WORDS = [
  "displayName",
  "shortDescription",
  "longDescription",
  "developerName",
  "category",
  "brandColor",
] as const;
const LINKS = ["websiteURL", "privacyPolicyURL", "termsOfServiceURL", "composerIcon", "logo", "logoDark"] as const;

const Presentation = v.object({
  keywords: texts,
  interface: maybe(
    v.object({
      ...v.entriesFromList([...WORDS, ...LINKS], text),
      capabilities: texts,
      screenshots: texts,
      defaultPrompt: maybe(v.union([v.string(), v.array(v.string())])),
    }),
  ),
});

export function presentationOf(root: string | undefined): Pick<ListedPlugin, "keywords" | "interface"> {
  const path = root && manifestIn(root);
  const { keywords, interface: given } = v.parse(
    Presentation,
    (path && orWarn([], () => readJsonLayer(path).values)) || {},
  );
  if (!root || !given) return { keywords, interface: null };
  const {
    websiteURL: websiteUrl,
    privacyPolicyURL: privacyPolicyUrl,
    termsOfServiceURL: termsOfServiceUrl,
    ...rest
  } = given;
  const picture = (name: string | null) => (name && orWarn([], () => pathWithin(root, name, root))) || null;
  return {
    keywords,
    interface: {
      ...{ ...rest, websiteUrl, privacyPolicyUrl, termsOfServiceUrl },
      ...{ composerIcon: picture(rest.composerIcon), logo: picture(rest.logo), logoDark: picture(rest.logoDark) },
      ...{ composerIconUrl: null, logoUrl: null, logoUrlDark: null, screenshotUrls: [] },
      screenshots: rest.screenshots.flatMap((name) => picture(name) ?? []),
      defaultPrompt: rest.defaultPrompt === undefined ? null : [rest.defaultPrompt].flat(),
    },
  };
}
