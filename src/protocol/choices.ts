// The values that config.toml and the protocol have in common. Start-up loads this file, and no other schema here.
import * as v from "valibot";

/** From the narrowest to the widest. */
export const SANDBOX_MODES = ["read-only", "workspace-write", "danger-full-access"] as const;
export type SandboxMode = (typeof SANDBOX_MODES)[number];

export const APPROVALS_REVIEWERS = ["user", "auto_review", "guardian_subagent"] as const;

const flag = (fallback: boolean) => v.optional(v.boolean(), fallback);
const words = v.array(v.string());
/** The first choice is the default. */
const choice = <const T extends [string, ...string[]]>(...choices: T) => v.optional(v.picklist(choices), choices[0]);

export const GRANULAR_APPROVAL = {
  sandbox_approval: v.boolean(),
  rules: v.boolean(),
  mcp_elicitations: v.boolean(),
  skill_approval: flag(false),
  request_permissions: flag(false),
};

const MAX_PRESET_BYTES = 8000;

export const PresetInput = v.pipe(
  v.string(),
  v.regex(/^\s*[^\s!]/, "a prompt or a slash command, and neither empty nor a shell command"),
  v.maxBytes(MAX_PRESET_BYTES, `at most ${MAX_PRESET_BYTES} bytes long`),
);
const Presets = v.record(
  v.pipe(v.string(), v.regex(/^\d$/, "named by one digit")),
  v.object({ input: PresetInput, label: v.optional(v.string(), "") }, "a table with an input"),
  "a table",
);

/** The plain keys of the `[tui]` table. Where a key may be absent, the terminal UI has the default. */
export const TUI_SETTINGS = {
  fullscreen_transcript: flag(true),
  alternate_screen: choice("auto", "always", "never"),
  animations: flag(true),
  show_tooltips: flag(true),
  raw_output_mode: flag(false),
  copy_on_select: choice("auto", "always", "never"),
  theme: v.optional(v.string()),
  status_line: v.optional(words),
  status_line_command: v.optional(v.string()),
  status_line_use_colors: flag(true),
  terminal_title: v.optional(words),
  notifications: v.optional(v.union([v.boolean(), words]), true),
  notification_method: choice("auto", "osc9", "osc777", "bel"),
  notification_condition: choice("unfocused", "always"),
  vim_mode_default: flag(false),
  disable_paste_burst: v.optional(v.boolean()),
  session_picker_view: choice("dense", "comfortable"),
  auto_recap: flag(true),
  presets: v.optional(Presets, {}),
  resume_cwd: v.optional(v.picklist(["current", "session"])),
};

/** The keys of `[tui.rendering]`. Markup that is switched off stays as it was written. */
export const TUI_RENDERING = { math: flag(true), mermaid: flag(true), tables: flag(true), lists: flag(true) };
