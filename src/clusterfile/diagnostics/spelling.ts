import damerauLevenshtein from 'damerau-levenshtein';

/**
 * Whether a message may quote this text. A mistake in indentation or punctuation can merge `passwd: …` into a
 * neighbouring key or value, but the result is never a single word.
 */
export function isQuotable(text: string): boolean {
  return /^[\w./-]{1,64}$/.test(text);
}

/** A sentence to append to a message, or nothing. */
export function didYouMean(suggestion: string | undefined): string {
  return suggestion === undefined ? '' : ` Did you mean "${suggestion}"?`;
}

/** The candidate that `word` most likely misspells. Two swapped letters, as in `nmae`, count as one mistake. */
export function closest(word: string, candidates: readonly string[]): string | undefined {
  let best: string | undefined;
  let bestDistance = word.length <= 4 ? 2 : 3;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) >= bestDistance) continue;
    const distance = damerauLevenshtein(word.toLowerCase(), candidate.toLowerCase()).steps;
    if (distance < bestDistance) [best, bestDistance] = [candidate, distance];
  }
  return best;
}
