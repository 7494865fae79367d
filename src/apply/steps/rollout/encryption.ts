import { posix } from 'node:path';
import pLimit from 'p-limit';
import { encryptionConfig, type EncryptionKey, generateKey, keyIn } from '../../../host/encryption.js';
import type { Machine } from '../../../host/machine.js';
import { advice, muster } from '../../../model/advice.js';
import {
  ENCRYPTION_FLAG,
  type EncryptionMode,
  type EncryptionState,
  modeOf,
  withEncryption,
} from '../../../model/encryption.js';
import { apiServerArgument } from '../../../model/kubeadm.js';
import { Refusal } from '../../../model/problem.js';
import { type HostRecord, isForcedOut } from '../../../model/record.js';
import type { StepOf } from '../../../model/step.js';
import type { Named } from '../../../model/workload.js';
import { KEY_LOST } from '../../../plan/rollout/encryption.js';
import { saveIfChanged } from '../../../session/record-store.js';
import { formatList, pluralise } from '../../../util/words.js';
import { kubeadmDocuments, kubeadmInputFor } from '../../kubeadm-input.js';
import { API_MS, type StepContext } from '../../step-context.js';
import { reconfigureHost } from './reconfigure.js';

const PARALLEL_WRITES = 8;
const ENCRYPTED = 'k8s:enc:';

export async function setEncryption({ mode }: StepOf<'set-encryption'>, context: StepContext): Promise<void> {
  if (mode === 'writes') await requireModes(['reads', 'writes'], context);
  if (mode === 'off' && context.record.encryption) throw notYet('some Secrets may still be encrypted');
  const config = mode === 'off' ? '' : encryptionConfig(await findKey(context), mode === 'writes');
  if (context.record.encryption) await recordState('partial', context);

  await reconfigureHost({ components: ['control-plane'], encryption: config }, context);
  const machine = await context.connect();
  await context.awaitResult(0, async () => {
    const found = modeOf((await context.assertExpectedMachine(machine)).encryption);
    return found === mode ? undefined : `its encryption is "${found}", and not "${mode}"`;
  });
}

/** The record says that there is a key for at least as long as the ConfigMap does, so that a join always brings it. */
export async function storeEncryption({ enabled }: StepOf<'store-encryption'>, context: StepContext): Promise<void> {
  const machine = await context.connect();
  await context.awaitEarlierJob(machine);
  if (enabled) await recordState('partial', context);
  const documents = withEncryption(await kubeadmDocuments(context), enabled);
  await machine.upgrader.uploadConfig(await kubeadmInputFor(context.host, machine, documents, context), context.log);
  await context.awaitResult(API_MS, async () => {
    const stored = await context.clients.kube.configuration('kubeadm-config', 'ClusterConfiguration');
    return stored?.includes(ENCRYPTION_FLAG) === enabled ? undefined : 'kubeadm-config has not changed';
  });
  if (!enabled) await recordState(undefined, context);
}

export async function rewriteSecrets({ encrypted }: StepOf<'rewrite-secrets'>, context: StepContext): Promise<void> {
  const { kube, etcd } = context.clients;
  await requireModes([encrypted ? 'writes' : 'reads'], context);
  await recordState('partial', context);
  const secrets = await kube.secrets.list();
  const limit = pLimit(PARALLEL_WRITES);
  const rewrite = async (secret: Named, index: number): Promise<void> => {
    if (index % 100 === 0) context.progress(`${index} of ${pluralise(secrets.length, 'Secret')}`);
    await kube.secrets.rewrite(secret);
  };
  await Promise.all(secrets.map((secret, index) => limit(rewrite, secret, index))).finally(() => limit.clearQueue());

  // muster has no login to an external etcd, so there the API server's answers must do.
  if (!context.record.identity?.externalEtcd) {
    const root = apiServerArgument(context.session.desired.kubeadm, 'etcd-prefix') ?? '/registry';
    const prefix = posix.join('/', root, 'secrets/');
    await context.awaitResult(API_MS, async () => {
      const left = await etcd.findKeys(prefix, (value) => value.startsWith(ENCRYPTED) !== encrypted);
      const names = formatList(left.map((key) => key.slice(prefix.length)));
      return left.length === 0 ? undefined : `etcd still has ${names} ${encrypted ? 'in the clear' : 'encrypted'}`;
    });
  }
  if (encrypted) await recordState('complete', context);
}

/** Gives a master that is about to join the configuration of one that serves. The first master gets a new key. */
export async function giveEncryptionKey(machine: Machine, { clients, record }: StepContext): Promise<void> {
  if (!record.encryption) return;
  const source = record.identity && (await clients.connect((await clients.kube.access()).master));
  const config = source ? await source.encryption.readConfig() : encryptionConfig(generateKey(), true);
  if (config === undefined) {
    const message = 'The master that serves the API has lost its encryption key, so it cannot pass it on.';
    throw new Refusal({
      code: 'encryption-key',
      message,
      next: advice`Take the new host out of the Clusterfile, and first run: ${muster('apply')}`,
    });
  }
  await machine.encryption.writeConfig(config);
}

/** A new key is made only while no master has one, and no Secret can be encrypted. */
async function findKey(context: StepContext): Promise<EncryptionKey> {
  for (const { address } of listMasters(context)) {
    const key = keyIn(await (await context.connect(address)).encryption.readConfig());
    if (key) return key;
  }
  if (context.record.encryption) throw new Refusal({ code: 'encryption-key', ...KEY_LOST });
  return generateKey();
}

/** Every master must be in one of these modes for good, and all must have one key. */
async function requireModes(modes: readonly EncryptionMode[], context: StepContext): Promise<void> {
  const keyNames = new Set<string | undefined>();
  for (const { address, name } of listMasters(context)) {
    const { facts } = await context.inspect({ address });
    if (!modes.includes(modeOf(facts.encryption)) || facts.unconfirmedRestarts)
      throw notYet(`${name} has not finished the step before it`);
    keyNames.add(facts.encryption?.config?.keyName);
  }
  if (keyNames.size > 1) throw notYet('the masters have different keys');
}

function listMasters({ record }: StepContext): HostRecord[] {
  return [...record.hosts.values()].filter((host) => host.role === 'master' && !isForcedOut(host));
}

function recordState(encryption: EncryptionState | undefined, { session }: StepContext): Promise<void> {
  return saveIfChanged(session.store, { fields: { encryption } });
}

function notYet(why: string): Refusal {
  const message = `The encryption of Secrets was not changed any further, because ${why}.`;
  return new Refusal({ code: 'encryption-key', message, next: advice`To plan again, run: ${muster('apply')}` });
}
