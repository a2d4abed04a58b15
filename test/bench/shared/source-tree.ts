// Made-up source files, twenty to a folder. The same numbers always give the same paths and sizes.
const WORDS = Array.from({ length: 2000 }, (_, n) => Bun.hash.crc32(String(n)).toString(36).padEnd(6, "x").slice(0, 6));

export const sourcePath = (n) => `p${Math.floor(n / 500)}/d${Math.floor(n / 20)}/f${n}.ts`;

/** 0.3 to 10 KB, and different every time. */
export function sourceText(n) {
  const length = 50 + (Bun.hash.crc32(String(n)) % 1450);
  return Array.from({ length }, () => WORDS[Math.floor(Math.random() * WORDS.length)]).join(" ");
}

export function writeSources(box, files, text = sourceText) {
  for (let n = 0; n < files; n++) box.write(sourcePath(n), text(n));
}

export function editSources(box, files, edits, text = sourceText) {
  for (let edit = 0; edit < edits; edit++) {
    const n = Math.floor(Math.random() * files);
    box.write(sourcePath(n), text(n));
  }
}

/** No snapshot trusts the time of a file that was written so lately. */
export const SETTLE_MS = 2100;
