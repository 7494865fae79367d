import { expect, it } from 'vitest';
import { runPlan } from '../../src/apply/run-plan.js';

it('warns if the recorded kubeconfig cannot be refreshed after a run', async () => {
  const session = {
    store: { record: { identity: {}, hosts: new Map() } },
    clients: { kube: { access: () => Promise.reject(new Error('the connection was lost')) } },
    coordinator: { prepareFor: async () => {} },
    parallel: 1,
  };
  const confirmed = { input: { observed: { api: {} } }, plan: { steps: [], blocked: [] }, consents: [] };
  const events = [];
  const hooks = { stopping: new AbortController().signal, emit: async (event) => void events.push(event) };

  expect(await runPlan(session as never, confirmed as never, hooks)).toBe('done');
  expect(events).toEqual([{ event: 'warning', text: expect.stringMatching(/kubeconfig.*the connection was lost/) }]);
});
