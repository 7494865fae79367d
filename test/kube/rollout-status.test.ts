import { expect, it } from 'vitest';
import { whyNotRolledOut, whyPodIsNotReady } from '../../src/kube/rollout-status.js';

const workload = (kind, spec, status) => ({
  kind,
  metadata: { generation: 2 },
  spec,
  status: { observedGeneration: 2, ...status },
});
const daemons = (updatedNumberScheduled, numberAvailable) =>
  workload('DaemonSet', {}, { desiredNumberScheduled: 3, updatedNumberScheduled, numberAvailable });
const deployment = (status) =>
  workload('Deployment', { replicas: 1 }, { replicas: 1, updatedReplicas: 1, availableReplicas: 1, ...status });

it.each([
  [deployment({}), 0, undefined],
  [deployment({ observedGeneration: 1 }), 0, 'has not been seen by its controller'],
  [deployment({ replicas: 2 }), 0, 'still has old pods'],
  [deployment({ availableReplicas: 0 }), 1, 'has 0 of 1 pods ready'],
  [daemons(3, 2), 0, 'has 2 of 3 pods ready'],
  [daemons(2, 2), 1, undefined],
  [daemons(1, 2), 1, 'has 1 of 3 pods updated'],
  [
    workload('StatefulSet', { replicas: 2, updateStrategy: { type: 'OnDelete' } }, { availableReplicas: 2 }),
    0,
    undefined,
  ],
  [workload('Job', {}, {}), 0, 'has not finished'],
])('judges rollout %#', (given, excused, why) => expect(whyNotRolledOut(given, excused)).toBe(why));

it.each([
  [{ waiting: { reason: 'ErrImagePull', message: 'not found' } }, undefined, 'container a: ErrImagePull: not found'],
  [
    { waiting: { reason: 'CrashLoopBackOff' } },
    { terminated: { reason: 'OOMKilled', exitCode: 137 } },
    'container a ended with exit code 137 (OOMKilled)',
  ],
  [{ waiting: { reason: 'ContainerCreating' } }, undefined, undefined],
])("gives a container's reason %#", (state, lastState, why) => {
  expect(whyPodIsNotReady({ status: { containerStatuses: [{ name: 'a', ready: false, state, lastState }] } })).toBe(
    why,
  );
});
