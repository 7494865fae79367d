import { describe, expect, it } from 'vitest';
import { StepContext } from '../../src/apply/step-context.js';
import { confirmJoin } from '../../src/apply/steps/join/confirm.js';

const CSI_ERROR = 'failed to initialize CSINode: nodes "w1" not found';

/** The join of a worker whose Node becomes ready after that many seconds, on a clock that starts at midnight. */
function joining(readyAfterSeconds: number, hasCsiNode = true) {
  let now = Date.parse('2026-01-01T00:00:00Z');
  const readyAt = now + readyAfterSeconds * 1000;
  const clock = { now: () => now, sleep: async (ms) => void (now += ms) };
  const store = { record: { hosts: new Map([['192.0.2.21', { name: 'w1', role: 'node' }]]) }, change: async () => {} };
  const events = [];
  const context = new StepContext(
    {
      session: {
        clients: { clock, kube: { storage: { hasCsiNode: async () => hasCsiNode } } },
        store,
        desired: { hosts: [], settings: {} },
      },
      report: (event) => events.push(event),
    } as never,
    { id: 1, kind: 'join', host: '192.0.2.21', name: 'w1' } as never,
  );
  context.node = async () => ({ ready: now >= readyAt, notReadyReason: CSI_ERROR }) as never;
  context.assertExpectedMachine = async () => ({ folders: [] }) as never;
  return { context, shown: () => events.map(({ text, deadline }) => [text, deadline]) };
}

describe('the progress of a join', () => {
  it("shows the wait once, with its deadline, and not the kubelet's startup errors", async () => {
    const { context, shown } = joining(10);
    await confirmJoin(undefined, context);
    expect(shown()).toEqual([['its Node is not ready yet', '2026-01-01T00:03:00.000Z']]);
  });

  it("quotes the kubelet's error once it has lasted, and in the failure", async () => {
    const { context, shown } = joining(Infinity);
    await expect(confirmJoin(undefined, context)).rejects.toThrow(CSI_ERROR);
    expect(shown()[1]).toEqual([`its Node is not ready: ${CSI_ERROR}`, '2026-01-01T00:03:00.000Z']);
  });

  it.each([
    [1, false, 0],
    [20, false, 1],
    [20, true, 0],
  ])('that takes %i s (has a CSINode: %s) restarts the kubelet %i times', async (seconds, hasCsiNode, expected) => {
    const { context } = joining(seconds, hasCsiNode);
    let restarts = 0;
    await confirmJoin({ upgrader: { restartKubelet: async () => restarts++ } } as never, context);
    expect(restarts).toBe(expected);
  });

  it('mentions an earlier job only if there is one', async () => {
    const { context, shown } = joining(0);
    await context.awaitEarlierJob({ awaitJob: async () => {} } as never);
    expect(shown()).toEqual([]);
    await context.awaitEarlierJob({ awaitJob: async (onWait) => onWait(900_000) } as never);
    expect(shown()).toEqual([[expect.stringContaining('an earlier run'), '2026-01-01T00:15:00.000Z']]);
  });
});
