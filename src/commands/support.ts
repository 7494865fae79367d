import pLimit from 'p-limit';
import { redact } from '../host/exec/redact.js';
import { adviceAsString } from '../model/advice.js';
import type { PastRun } from '../model/event.js';
import { secretLines } from '../model/files.js';
import { LOG_NAMES, type LogName } from '../model/health.js';
import { OperatorError } from '../model/problem.js';
import type { HostRecord } from '../model/record.js';
import { hideSecrets } from '../plan/rollout/config-diff.js';
import type { Session } from '../session/session.js';
import { hideValues } from '../util/hide-values.js';
import type { CommandContext } from './context.js';
import { readStatus } from './status.js';

const LINES = 2000;
const WORKER_LOGS: readonly LogName[] = ['kubelet', 'runtime', 'kube-proxy', 'balancer'];

/** The files of a support archive, by their paths. A host that cannot be read gets a file that says why. */
export async function gatherSupportFiles(
  context: CommandContext,
  history: readonly PastRun[],
): Promise<Map<string, string>> {
  const { session } = context;
  const { hosts } = session.store.record;
  const limit = pLimit(session.parallel);
  const [status, ...onHosts] = await Promise.all([
    readStatus(context),
    ...[...hosts.values()].map((host) => limit(readHost, host, session)),
  ]);
  const files = [
    ...Object.entries({ 'status.json': toJson(status), 'history.json': toJson(history) }),
    ...onHosts.flat(),
  ];

  // A program may have logged a password of ours, or a secret flag that it did not like.
  const logins = [
    ...session.desired.hosts.map(({ login }) => login),
    ...[...hosts.values()].flatMap((host) => host.logins),
  ];
  const secrets = new Set(
    logins.flatMap(({ password, sudoPassword, keyPassphrase }) => [password, sudoPassword, keyPassphrase]),
  );
  const known = Object.fromEntries(
    [...secrets].flatMap((secret, index) => (secret ? [[`${index} secret`, secret]] : [])),
  );
  const { userKubeadm, settings } = session.desired;
  const lines = secretLines(settings);
  return new Map(files.map(([path, text]) => [path, hideValues(hideSecrets(redact(text, known), userKubeadm), lines)]));
}

async function readHost(
  { address, name, role }: HostRecord,
  { clients, targets }: Session,
): Promise<[string, string][]> {
  const folder = `hosts/${name}-${address}`;
  const files: [string, string][] = [];
  try {
    const { logs } = await clients.connect(targets.of(address));
    files.push([`${folder}/system.txt`, await logs.describeSystem()]);
    for (const log of role === 'master' ? LOG_NAMES : WORKER_LOGS)
      files.push([`${folder}/${log}.log`, await logs.read(log, LINES)]);
  } catch (error) {
    if (!(error instanceof OperatorError)) throw error;
    files.push([`${folder}/error.txt`, `${error.message}\n`]);
  }
  return files.filter(([, text]) => text !== '');
}

function toJson(value: unknown): string {
  return `${JSON.stringify(value, adviceAsString, 2)}\n`;
}
