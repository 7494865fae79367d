import { parseDuration } from '../../util/duration.js';
import { format } from '../yaml/shape.js';

/** Node's timers overflow at 24.8 days, and then fire at once. */
const LONGEST_WAIT_MS = 24 * 86_400_000;

/** A text of several megabytes would overflow the stack of the regular expression that reads a duration. */
const LONGEST_DURATION_TEXT = 64;

export const duration = format('a duration with its unit, such as 90s or 5m, above zero and at most 24d', (written) => {
  const ms = written.length <= LONGEST_DURATION_TEXT ? parseDuration(written) : undefined;
  return ms && ms <= LONGEST_WAIT_MS ? ms : undefined;
});
