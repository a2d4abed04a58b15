// The colours of code. Each palette is that of the editor theme that it is named after.

export const ROLES = ["keyword", "string", "number", "comment", "function", "type", "property", "operator"] as const;
export type Role = (typeof ROLES)[number];

/** One colour for each of ROLES, in order. */
const PALETTES: Record<string, string> = {
  "catppuccin-mocha": "cba6f7 a6e3a1 fab387 9399b2 89b4fa f9e2af b4befe 94e2d5",
  "catppuccin-macchiato": "c6a0f6 a6da95 f5a97f 939ab7 8aadf4 eed49f b7bdf8 8bd5ca",
  "catppuccin-frappe": "ca9ee6 a6d189 ef9f76 949cbb 8caaee e5c890 babbf1 81c8be",
  "catppuccin-latte": "8839ef 40a02b fe640b 7c7f93 1e66f5 df8e1d 7287fd 179299",
  dracula: "ff79c6 f1fa8c bd93f9 6272a4 50fa7b 8be9fd ffb86c ff79c6",
  github: "cf222e 0a3069 0550ae 6e7781 8250df 953800 116329 cf222e",
  "gruvbox-dark": "fb4934 b8bb26 d3869b 928374 8ec07c fabd2f 83a598 fe8019",
  "gruvbox-light": "9d0006 79740e 8f3f71 928374 427b58 b57614 076678 af3a03",
  "monokai-extended": "f92672 e6db74 ae81ff 75715e a6e22e 66d9ef fd971f f92672",
  nord: "81a1c1 a3be8c b48ead 616e88 88c0d0 8fbcbb d8dee9 81a1c1",
  "one-half-dark": "c678dd 98c379 e5c07b 5c6370 61afef e5c07b e06c75 56b6c2",
  "one-half-light": "a626a4 50a14f c18401 a0a1a7 0184bc c18401 e45649 0997b3",
  "solarized-dark": "859900 2aa198 d33682 586e75 268bd2 b58900 6c71c4 cb4b16",
  "solarized-light": "859900 2aa198 d33682 93a1a1 268bd2 b58900 6c71c4 cb4b16",
};

export const THEME_NAMES: string[] = Object.keys(PALETTES);

export const defaultTheme = (isLight: boolean): string => (isLight ? "catppuccin-latte" : "catppuccin-mocha");

/** Each role's colour as `#rrggbb`. A name that is not known gives the default theme. */
export function paletteOf(name: string | undefined, isLight: boolean): Record<Role, string> {
  const known = name && Object.hasOwn(PALETTES, name) ? name : defaultTheme(isLight);
  const colors = PALETTES[known]?.split(" ") ?? [];
  return Object.fromEntries(ROLES.map((role, index) => [role, `#${colors[index]}`])) as Record<Role, string>;
}
