import type { Machine } from '../../../host/machine.js';
import { tlsIdentityFrom } from '../../../kube/kubeconfig.js';
import { advice, muster } from '../../../model/advice.js';
import { endpointOf } from '../../../model/api-endpoint.js';
import type { EndpointChange } from '../../../model/endpoint-change.js';
import { ENDPOINT_NAME } from '../../../model/kubeadm.js';
import { messageOf, Refusal } from '../../../model/problem.js';
import { isInService } from '../../../model/record.js';
import type { StepOf } from '../../../model/step.js';
import { saveIfChanged } from '../../../session/record-store.js';
import { formatList } from '../../../util/words.js';
import { findStaleCertificate, watchNode } from '../../checks.js';
import { storedInputFor } from '../../kubeadm-input.js';
import { restartPods } from '../../restart-pods.js';
import type { StepContext } from '../../step-context.js';
import { changeOrRollBack, undoDelayFor } from '../rollout/health-gate.js';

/** An API server that misses the change of its certificate's file reads it again within a minute. */
const SERVED_MS = 90_000;
const ANSWERS_MS = 30_000;
const REPORTS_MS = 85_000;

export async function certifyEndpoint({ names }: StepOf<'certify-endpoint'>, context: StepContext): Promise<void> {
  const machine = await context.connect();
  await updateChange({ names }, context);
  await certify(machine, names, context);
}

export async function checkEndpoint({ endpoint }: StepOf<'check-endpoint'>, context: StepContext): Promise<void> {
  const machine = await context.connect();
  const why = await context.poll(ANSWERS_MS, () =>
    context.clients.kube
      .access()
      .then(({ kubeconfig }) => machine.endpoint.whyNoAnswer(endpoint, tlsIdentityFrom(kubeconfig)), messageOf),
  );
  if (why === undefined) return;
  throw new Refusal({
    code: 'cannot-reach',
    message: `${context.host.name} does not reach the API at ${endpoint}: ${why}\nIt keeps the endpoint that it has.`,
    next: advice`Make ${endpoint} lead to the masters, or put the old endpoint back in the Clusterfile. Then run: ${muster('apply')}`,
  });
}

export async function storeEndpoint({ endpoint }: StepOf<'store-endpoint'>, context: StepContext): Promise<void> {
  const { record, session, clients } = context;
  const identity = { ...context.identity, endpoint };
  if (endpoint !== record.identity?.endpoint) {
    const behind = [...record.hosts.values()].filter(isInService).map(({ name }) => name);
    await session.store.change({
      fields: { identity, endpointChange: { names: [], ...record.endpointChange, behind } },
    });
  }
  await context.awaitResult(ANSWERS_MS, async () => {
    const changed = await clients.kube.endpoint.set(endpointOf(identity));
    return changed.length === 0 ? undefined : `reading back ${formatList(changed)}`;
  });
}

export async function switchEndpoint(context: StepContext): Promise<void> {
  const machine = await context.connect();
  await context.awaitEarlierJob(machine);
  const before = await machine.upgrader.inspectParts();
  await changeOrRollBack(context, {
    change: 'configuration',
    before,
    act: async () => {
      const deadline = context.clients.clock.now() + REPORTS_MS;
      const undoAfterMs = undoDelayFor(REPORTS_MS);
      await machine.endpoint.switchTo(context.identity, context.host, undoAfterMs, context.log);
      const parts = before.flatMap(({ part, serving }) => (serving || part === 'kubelet' ? part : []));
      return { parts, deadline, also: watchNode(context) };
    },
    next: advice`Correct the cause, or put the old endpoint back in the Clusterfile, and run: ${muster('apply')}`,
  });
  await restartPods(
    ({ namespace, labels }) => namespace === 'kube-system' && labels['k8s-app'] === 'kube-proxy',
    context,
  );
  const behind = context.record.endpointChange?.behind?.filter((name) => name !== context.host.name);
  await updateChange({ behind }, context);
}

export async function retireEndpoint(
  { kept, removesOwn }: StepOf<'retire-endpoint'>,
  context: StepContext,
): Promise<void> {
  const machine = await context.connect();
  if (context.host.role === 'master') await certify(machine, kept, context);
  if (!removesOwn) return;
  const { identity } = context;
  await machine.endpoint.removeOwn(identity, context.log);
  await context.awaitResult(0, async () => {
    const name = identity.endpointName ?? ENDPOINT_NAME;
    const { balancer, resolves = {} } = await machine.inspect(undefined, false, [name]);
    return (balancer ?? resolves[name]) === undefined ? undefined : `${name} still leads to the API`;
  });
  await context.update({ balancer: undefined });
}

export function finishEndpoint(context: StepContext): Promise<void> {
  const old = context.identity;
  const identity = old.endpoint === undefined ? old : { ...old, endpointName: undefined };
  return context.session.store.change({ fields: { identity, endpointChange: undefined } });
}

async function certify(machine: Machine, names: readonly string[], context: StepContext): Promise<void> {
  await context.awaitEarlierJob(machine);
  await machine.endpoint.certify(await storedInputFor(machine, context), names, context.log);
  const { certificates = [] } = await context.assertExpectedMachine(machine);
  await context.awaitResult(SERVED_MS, () => findStaleCertificate(machine, certificates, context));
}

function updateChange(change: Partial<EndpointChange>, { record, session }: StepContext): Promise<void> {
  return saveIfChanged(session.store, {
    fields: { endpointChange: { names: [], ...record.endpointChange, ...change } },
  });
}
