import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { createViteServer } from 'vitest/node';

const mutations = [
  { rule: 'checkRemoval', answer: 'undefined', breaks: /no change costs quorum/ },
  { rule: 'isRecordedMachine', answer: 'true', breaks: /only the recorded machine is wiped/ },
];

/** Loads the simulation over a planner in which the function `rule` always gives this answer. */
async function loadWithout(rule: string, answer: string) {
  const opening = new RegExp(`^export function ${rule}\\([^]*?\\{$`, 'm');
  const mutate = (code: string, path: string) =>
    path.includes('/src/plan/') ? code.replace(opening, `$& return ${answer};`) : undefined;
  const server = await createViteServer({
    configFile: false,
    server: { middlewareMode: true, ws: false, watch: null },
    optimizeDeps: { noDiscovery: true },
    plugins: [{ name: 'mutate', enforce: 'pre', transform: mutate }],
  });
  onTestFinished(() => server.close());
  return server.ssrLoadModule(join(import.meta.dirname, 'explore.ts'));
}

describe('the simulation can fail', { timeout: 300_000 }, () => {
  it.each(mutations)('finds the violation when $rule is taken out', async ({ rule, answer, breaks }) => {
    const { explore } = await loadWithout(rule, answer);
    const failure = await explore(1, 2000, { shrinks: false, seeks: breaks });
    expect(failure?.message.split('\n')[0]).toMatch(breaks);
  });
});
