import { listIn, sectionOf } from '../../../host/kubeadm/fields.js';
import type { JoinPart, KubeadmInput } from '../../../host/kubeadm/input.js';
import { JOIN_MS, type Machine } from '../../../host/machine.js';
import { FILE_FLAGS } from '../../../host/server-files.js';
import { advice, muster } from '../../../model/advice.js';
import { balancerFor } from '../../../model/api-endpoint.js';
import { groupOf } from '../../../model/group.js';
import type { HostFacts } from '../../../model/host-facts.js';
import { etcdDataDir, kubeletFolders } from '../../../model/kubeadm.js';
import type { ProblemCode } from '../../../model/problem-code.js';
import { OperatorError, Refusal } from '../../../model/problem.js';
import type { ClusterIdentity } from '../../../model/record.js';
import type { StepOf } from '../../../model/step.js';
import { hasFinishedKubeadm } from '../../../plan/inventory/host-state.js';
import { sharedDocuments } from '../../../plan/rollout/config-diff.js';
import { saveIfChanged } from '../../../session/record-store.js';
import { sortBy } from '../../../util/group.js';
import { mergeMappings } from '../../../util/mapping.js';
import { kubeadmDocuments } from '../../kubeadm-input.js';
import { whilePeersLive } from '../../peer-watch.js';
import type { InspectedMachine, StepContext } from '../../step-context.js';
import { prepareForGroup } from '../group.js';
import { giveEncryptionKey } from '../rollout/encryption.js';
import { explain } from '../rollout/health-gate.js';
import { updateBalancer } from './balancer.js';
import { confirmJoin } from './confirm.js';
import { readFootprint } from './footprint.js';
import { setApiAddress } from './hosts-file.js';
import { KubeletBackoff } from './kubelet-backoff.js';
import { joinMaster, requireEtcdCanGrow } from './master.js';
import { rollBackAfter } from './undo.js';

type Join = StepOf<'init' | 'join'>;

const SEEN_FAILURES: readonly ProblemCode[] = ['command-failed', 'peer-lost', 'etcd-unhealthy'];

export async function join(step: Join, context: StepContext): Promise<void> {
  const { machine, facts } = await context.inspect();
  const backoff = new KubeletBackoff(machine, context);
  const wasBegun = context.record.hosts.get(step.host)?.phase === 'joining';
  const isFinished = wasBegun && hasFinishedKubeadm(facts, context.record);
  // The job may still be running just after it has written its "finished" marker.
  await (isFinished ? context.awaitEarlierJob(machine) : runKubeadm(step, { machine, facts }, backoff, context));

  if (step.kind === 'init') await recordClusterIdentity(step, await context.assertExpectedMachine(machine), context);
  if (isFinished) await refreshEndpoint(step, context);
  await confirmJoin(machine, context, backoff);
}

/** Since an earlier run's kubeadm, the masters may have changed, or a boot may have rewritten /etc/hosts. */
async function refreshEndpoint(step: Join, context: StepContext): Promise<void> {
  if (step.kind === 'join' && step.masters.length > 0) await updateBalancer(step.masters, context);
  else if (step.role === 'master' && context.apiEndpoint.kind !== 'external') await setApiAddress(context);
}

async function runKubeadm(
  step: Join,
  { machine, facts }: InspectedMachine,
  backoff: KubeletBackoff,
  context: StepContext,
): Promise<void> {
  const { desired, store } = context.session;
  const { identity, lineage } = context.record;
  const cluster = identity ?? newCluster(versionToCreate(step), context);
  const hasMember = step.role === 'master' && !cluster.externalEtcd;
  const isFirstInTurn = hasMember && identity && step.turnAfter === undefined;
  const members = isFirstInTurn ? await requireEtcdCanGrow(context) : undefined;

  if (facts.kubernetesFiles[0] !== undefined) throw noLongerBlank(step.name, facts.kubernetesFiles[0]);
  const balancer = step.kind === 'join' && step.masters.length > 0 ? step.masters : undefined;
  const host = {
    address: step.host,
    role: step.role,
    phase: 'joining',
    logins: [machine.login],
    hostKey: machine.hostKey,
    machineId: facts.machineId,
    name: step.name,
    nodeAddress: step.nodeAddress,
    ca: identity?.ca,
    etcdDataDir: hasMember ? etcdDataDir(desired.kubeadm) : undefined,
    balancer,
    standsInFor: step.standsInFor,
  } as const;
  const group = groupOf(desired, host);
  const encryption = desired.settings.encryptSecrets ? 'complete' : undefined;
  if (step.kind === 'init') await saveIfChanged(store, { fields: { encryption } });
  const { kubeadm = cluster.version, criSocket = '' } = await machine.inspectKubeadm();
  const input: KubeadmInput = {
    lineage,
    cluster,
    host,
    documents: await kubeadmDocuments(context),
    kubeadmVersion: kubeadm,
    criSocket,
    balancer: balancer && balancerFor(context.apiEndpoint, balancer),
    keptTaints: context.record.rebuilds?.find(({ address }) => address === step.host)?.taints,
    groupTaints: group.taints,
    alone: desired.hosts.filter(({ role }) => role === 'master' || role === 'node').length === 1,
  };
  const credentials = identity && (await context.issuer.for(input));
  const via = identity && (await context.clients.kube.access()).master.nodeAddress;

  const folders = [...(facts.folders ?? []), ...kubeletFolders(input.documents, step.kind)];
  // An init that outlives this run keeps these documents, whatever the Clusterfile says by the next run.
  const fields = step.kind === 'init' ? { documents: sharedDocuments(desired) } : {};
  await store.change({ fields, put: [{ ...host, ...(await readFootprint(machine, folders, host.etcdDataDir)) }] });
  context.session.targets.pins.delete(step.host);
  try {
    const prepared = await prepareForGroup(machine, input.documents, context);
    if (step.role === 'master') await giveEncryptionKey(machine, context);
    if (identity && step.role === 'master') await copyServerFiles(machine, context);
    // The kubelet that starts a worker's balancer leaves state for the real one. An init would store these for all.
    const documents = identity ? { ...prepared, kubelet: mergeMappings(prepared.kubelet, group.kubelet) } : prepared;
    const run = (part: JoinPart): Promise<void> => {
      context.announce(`kubeadm ${step.kind}`, JOIN_MS);
      return machine.join({ ...input, documents, credentials, via }, context.log, part);
    };
    if (!identity) await run('whole');
    else if (step.role === 'node') await whilePeersLive(machine, 'api', context, () => run('whole'));
    else await joinMaster({ machine, backoff, run }, members, context);
  } catch (error) {
    // After a lost connection kubeadm may yet succeed, so only a failure that we saw is undone.
    const hasFailed = error instanceof OperatorError && SEEN_FAILURES.includes(error.problem.code);
    throw hasFailed ? await rollBackAfter(await withRootCause(error, machine, context), context) : error;
  }
}

/** kubeadm says only that it waited in vain. The part that did not start says why, until the undo deletes its log. */
async function withRootCause(error: OperatorError, machine: Machine, context: StepContext): Promise<OperatorError> {
  if (error.problem.code !== 'command-failed') return error;
  const parts = await machine.upgrader.inspectParts().catch(() => []);
  const crashed = sortBy(parts, ({ part }) => Number(part !== 'kubelet')).find(
    ({ serving, restarts }) => !serving && restarts > 0,
  );
  // A kubelet also exits, harmlessly, until kubeadm has written its configuration.
  const isCause = crashed && !error.message.includes('[ERROR ');
  const cause = isCause
    ? `\nThe cause: ${await explain({ part: crashed.part, symptom: `${crashed.part} kept exiting` }, context)}`
    : '';
  return new OperatorError({
    ...error.problem,
    message: error.message + cause,
    next: advice`Fix that on the host or in the Clusterfile, and run the same command again. For all that kubeadm printed, run: ${muster('history', '--host', context.label.host)}`,
  });
}

export function noLongerBlank(name: string, file: string): Refusal {
  const message = `${name} is no longer blank: it has ${file}.`;
  return new Refusal({ code: 'other-cluster', message, next: advice`See what it has become with: ${muster('plan')}` });
}

function versionToCreate(step: Join): string {
  if (step.kind !== 'init') throw new Error('There is no cluster to join.');
  return step.version;
}

export function newCluster(version: string, { session: { desired } }: StepContext): Omit<ClusterIdentity, 'ca'> {
  const { controlPlaneEndpoint: endpoint, apiPort, externalEtcd } = desired;
  return { version, endpoint, apiPort, externalEtcd };
}

async function recordClusterIdentity(step: Join, { ca }: HostFacts, context: StepContext): Promise<void> {
  if (ca === undefined) throw new Error(`kubeadm init has left no CA on ${step.name}.`);
  // kubeadm init creates a token of its own, which must be revoked too.
  const fields = { identity: { ca, ...newCluster(versionToCreate(step), context) }, issued: 'tokens' } as const;
  await context.session.store.change({ fields, put: [{ ...context.host, ca }] });
}

/** Copies files such as the encryption config from a serving master, since a wiped or reinstalled one lacks them. */
async function copyServerFiles(joiner: Machine, { clients, session }: StepContext): Promise<void> {
  const flags = listIn<{ name: string }>(sectionOf(session.desired.kubeadm.cluster, 'apiServer'), 'extraArgs');
  if (!flags.some(({ name }) => FILE_FLAGS.includes(name))) return;
  const source = await clients.connect((await clients.kube.access()).master);
  await joiner.placeServerFiles(await source.etcd.readServerFiles());
}
