/** The time on this machine's clock, as 2027-01-31T23:59:59. */
export function localTime(date: Date): string {
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}

/** The same to the minute, as people read it. */
export const dateAndTime = (date: Date): string => localTime(date).slice(0, 16).replace("T", " ");
