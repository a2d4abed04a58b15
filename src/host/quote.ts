/** Words as a POSIX shell would need them typed. */
export function shellJoin(words: string[]): string {
  return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`)).join(" ");
}

/** Arguments as PowerShell would need them typed. It takes curly quotes for straight ones. */
export function powerShellJoin(words: string[]): string {
  return words.map((word) => `'${word.replace(/['\u2018-\u201b]/g, "$&$&")}'`).join(" ");
}
