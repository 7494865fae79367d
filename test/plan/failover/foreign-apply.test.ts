import { describe, expect, it } from 'vitest';
import { formatText } from '../../../src/model/advice.js';
import { checkForeignApply } from '../../../src/plan/failover/foreign-apply.js';

/** Each run is `WHO applies DIGEST`, `WHO runs` for any other command, or `WHO runs-older` with an older muster. */
function checkAfter(history: string) {
  const record = { trail: [], lastApply: undefined };
  for (const [index, run] of history.split(', ').entries()) {
    const [who, verb, digest] = run.split(' ');
    // Bob's clock is years behind.
    const author = { who, folder: `folder of ${who}`, at: `${who === 'bob' ? 2020 : 2030}-01-0${index + 1}` };
    record.trail.push({ ...author, tracksApply: verb !== 'runs-older' || undefined });
    if (verb === 'applies') record.lastApply = { ...author, digest };
  }
  return checkForeignApply(record as never, { folder: 'folder of ann', digest: 'A' });
}

describe("ann's watch, with the settings A,", () => {
  it.each([
    'ann applies A',
    'ann applies A, bob applies A',
    'ann applies A, bob runs',
    'bob applies B, ann applies A',
    'ann applies A, bob runs-older, ann applies A',
    'ann applies A, bob runs-older, bob applies A',
    'ann runs-older',
    'bob runs-older, ann runs-older, ann runs',
  ])('acts after: %s', (history) => {
    expect(checkAfter(history)).toBeUndefined();
  });

  it.each([
    ['ann applies A, bob applies B', /^bob applied a Clusterfile with other settings/],
    ['ann applies A, bob applies B, ann runs', /^bob applied/],
    ['ann applies A, bob runs-older', /^bob changed the cluster .* with an older muster/],
    ['ann runs-older, bob runs-older, ann runs', /^bob changed/],
    ['ann applies A, bob applies A, bob runs-older', /^bob changed/],
  ])('holds back after: %s', (history, reason) => {
    expect(formatText(checkAfter(history))).toMatch(reason);
  });
});
