/** Shorter values, such as `true` or a port, would make a message unreadable if they were hidden. */
const SHORTEST = 6;

/** Hides each text or number that is anywhere in `values`: as it is, quoted, and in base64. */
export function hideValues(text: string, values: unknown): string {
  const spellings = leavesOf(values)
    .filter((leaf) => leaf.length >= SHORTEST)
    .flatMap((leaf) => [...leaf.split('\n'), JSON.stringify(leaf).slice(1, -1), Buffer.from(leaf).toString('base64')])
    .filter((spelling) => spelling.trim().length >= SHORTEST)
    .sort((a, b) => b.length - a.length);
  return spellings.reduce((hidden, spelling) => hidden.replaceAll(spelling, '[redacted]'), text);
}

function leavesOf(value: unknown): string[] {
  if (typeof value === 'string' || typeof value === 'number') return [String(value)];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(leavesOf) : [];
}
