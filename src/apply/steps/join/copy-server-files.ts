import { listIn, sectionOf } from '../../../host/kubeadm/fields.js';
import type { Machine } from '../../../host/machine.js';
import { FILE_FLAGS } from '../../../host/server-files.js';
import type { StepContext } from '../../step-context.js';

/** A master that was wiped or reinstalled has lost the encryption config and its like. It gets a serving master's. */
export async function shareServerFiles(joiner: Machine, { clients, session }: StepContext): Promise<void> {
  const flags = listIn<{ name: string }>(sectionOf(session.desired.kubeadm.cluster, 'apiServer'), 'extraArgs');
  if (!flags.some(({ name }) => FILE_FLAGS.includes(name))) return;
  const source = await clients.connect((await clients.kube.access()).master);
  await joiner.placeServerFiles(await source.etcd.readServerFiles());
}
