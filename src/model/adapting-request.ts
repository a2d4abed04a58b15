// A request that changes to suit the provider's refusals. No body is sent twice, so the changes come to an end.
import { ModelFailure } from "./failures.ts";
import type { Provider } from "./providers.ts";
import { adaptPrompt, fingerprint } from "./wires/adapt.ts";
import type { Quirks } from "./wires/quirks.ts";
import type { Prompt } from "./wires/wire.ts";

/** These statuses are about the caller or the moment, whatever their words say. */
const NOT_ABOUT_THE_REQUEST = [401, 402, 403, 408, 429];

interface Form {
  quirks: Quirks;
  prompt: Prompt;
  body: object;
  warning?: string;
}

export class AdaptingRequest {
  private form: Form;
  private readonly refusedBodies = new Set<string>();
  private readonly remedyWarnings = new Set<string>();

  constructor(
    private readonly given: Prompt,
    quirks: Quirks,
    private readonly encode: (prompt: Prompt, quirks: Quirks) => object,
  ) {
    this.form = this.formFor(quirks);
  }

  get current(): Form {
    return this.form;
  }

  get hasChanged(): boolean {
    return this.refusedBodies.size > 0;
  }

  /** What the person should know of all that was left out. */
  get warnings(): string[] {
    return [...this.remedyWarnings, ...(this.form.warning ? [this.form.warning] : [])];
  }

  /** Resolves to whether there is a changed request to try. */
  async adaptTo(error: unknown, wire: Provider["wire_api"]): Promise<boolean> {
    if (!(error instanceof ModelFailure) || NOT_ABOUT_THE_REQUEST.includes(error.status ?? 0)) return false;
    const { remediesFor } = await import("./wires/refusals.ts");
    const { prompt, quirks, body } = this.form;
    this.refusedBodies.add(fingerprint(body));
    for (const remedy of remediesFor(error, wire, prompt, quirks)) {
      const form = this.formFor(remedy.quirks);
      if (this.refusedBodies.has(fingerprint(form.body))) continue;
      this.form = form;
      if (remedy.warning) this.remedyWarnings.add(`${remedy.warning} (${error.message})`);
      return true;
    }
    return false;
  }

  private formFor(quirks: Quirks): Form {
    const { prompt, warning } = adaptPrompt(this.given, quirks);
    return { quirks, prompt, warning, body: this.encode(prompt, quirks) };
  }
}
