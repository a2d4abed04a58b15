/** The patch format in Lark, for a provider's constrained decoder. Each terminal is one whole line. */
export const PATCH_GRAMMAR: string = String.raw`start: "*** Begin Patch\n" section+ "*** End Patch" "\n"?
section: ADD_FILE ADDED* | DELETE_FILE | UPDATE_FILE (MOVE_TO edits? | edits)
edits: (ANCHOR* (CONTEXT | REMOVED | ADDED))+ "*** End of File\n"?

ADD_FILE: "*** Add File: " /[^\n]+/ "\n"
DELETE_FILE: "*** Delete File: " /[^\n]+/ "\n"
UPDATE_FILE: "*** Update File: " /[^\n]+/ "\n"
MOVE_TO: "*** Move to: " /[^\n]+/ "\n"
ANCHOR: /@@( [^\n]+)?\n/
CONTEXT: / [^\n]*\n/
REMOVED: /-[^\n]*\n/
ADDED: /\+[^\n]*\n/
`;
