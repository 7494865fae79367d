/** A pattern list of ssh_config(5): one pattern must match, and none that begins with `!`. */
export function matchesList(patterns: readonly string[], name: string): boolean {
  const excluded = patterns.some((pattern) => pattern.startsWith('!') && matchesGlob(pattern.slice(1), name));
  return !excluded && patterns.some((pattern) => matchesGlob(pattern, name));
}

/** Goes back only to the latest `*`, where a regular expression could take exponential time. */
export function matchesGlob(pattern: string, name: string): boolean {
  let inPattern = 0;
  let inName = 0;
  let star: { inPattern: number; inName: number } | undefined;
  while (inName < name.length) {
    if (pattern[inPattern] === '*') {
      star = { inPattern: ++inPattern, inName };
    } else if (pattern[inPattern] === '?' || pattern[inPattern] === name[inName]) {
      inPattern++;
      inName++;
    } else if (star) {
      inPattern = star.inPattern;
      inName = ++star.inName;
    } else {
      return false;
    }
  }
  return /^\**$/.test(pattern.slice(inPattern));
}
