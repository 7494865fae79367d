import * as jobs from '../model/jobs.js';
import type { Machine } from '../../../src/host/machine.js';
import type { HostHealth, Service } from '../../../src/model/health.js';
import type { HostFacts } from '../../../src/model/host-facts.js';
import { ENDPOINT_NAME } from '../../../src/model/kubeadm.js';
import { OperatorError } from '../../../src/model/problem.js';
import { CONTROL_PLANE_PARTS, type Part, type PartStatus } from '../../../src/model/rollout.js';
import type { SshTarget } from '../../../src/model/shell.js';
import type { Snapshot } from '../model/cluster.js';
import type { Host } from '../model/host.js';
import { fromDocuments } from '../model/settings.js';
import type { Unit } from '../model/sickness.js';
import type { Site } from '../model/site.js';
import type { Command } from '../referee.js';
import { fake } from './fake.js';
import { sshError } from './run.js';

const LOCK_MS = 30_000;
const CRASH_LOOP_MS = 10_000;
const CRI_SOCKET = 'unix:///run/containerd/containerd.sock';

const commandFailed = (message: string) => new OperatorError({ code: 'command-failed', message, next: '' });

export function logIn(command: Command, { address, logins, pinnedKey }: SshTarget) {
  const host = command.site.at(address);
  if (!host.isReachable || !command.run.hasLink) return { failure: 'unreachable' } as const;
  if (pinnedKey !== undefined && pinnedKey !== host.hostKey) return { failure: 'host-key-changed' } as const;
  command.report('login', host);
  const login = logins.find(({ password }) => password === host.password);
  return login ? { login } : ({ failure: 'login-refused' } as const);
}

/** Stands in for `Machine`. */
export function connect(command: Command, target: SshTarget) {
  const { site, run } = command;
  const host = site.at(target.address);
  const { boots, hostKey } = host;
  const { login, failure } = logIn(command, target);
  if (failure) throw sshError(failure, failure === 'host-key-changed' ? hostKey : undefined);

  const overSsh = <Reply>(effect: () => Reply) => {
    if (!host.isReachable || host.boots !== boots || !run.hasLink) throw sshError('disconnected');
    return effect();
  };
  const read = <Reply>(effect: () => Reply) => run.call(() => overSsh(effect));
  const change = <Reply>(what: string, effect: () => Reply) =>
    read(() => (command.report('change', what, host), effect()));

  /** `begin` is called on the host, and returns the job's stages. */
  async function runJob(what: string, begin: () => Iterator<void>) {
    const job = await change(what, () => (run.ignores(what) ? undefined : host.start(begin())));
    while (job && (await read(() => host.job === job && (host.advanceJob(), host.job === job))));
    if (job?.error) throw commandFailed(job.error.message);
  }

  const upgrader = fake<Machine['upgrader']>(command, 'Upgrader', {
    inspectParts: () => read(() => inspectParts(site, host)),
    findMissing: () => read(() => []),
    restartKubelet: () => change('restart kubelet', () => host.restart(['kubelet'])),
    reconfigure: ({ documents }, components, undoAfterMs) =>
      runJob('reconfigure', () => {
        const { kubelet, ...controlPlane } = fromDocuments(documents);
        const settings = {
          ...host.disk?.settings,
          ...(components.includes('kubelet') && { kubelet }),
          ...(components.includes('control-plane') && controlPlane),
        };
        command.report('reconfigure', host, settings);
        return jobs.reconfigure(site, host, settings, undoAfterMs);
      }),
    commit: (name) =>
      change('commit', () => {
        if (name === 'certificates' && run.ignores('renew certificates')) return;
        if (!host.disk?.saved[name]) throw commandFailed('The host has rolled the change back by itself.');
        host.dropCopy(name);
      }),
    rollBack: (name) => runJob('roll back', () => jobs.atOnce(() => host.rollBack(name))),
    uploadConfig: ({ documents }) =>
      runJob('store settings', () =>
        jobs.atOnce(() => {
          if (!host.disk.cluster.isServedBy(host)) throw new Error('the API does not answer');
          host.disk.cluster.settings = fromDocuments(documents);
        }),
      ),
  });

  const certificates = fake<Machine['certificates']>(command, 'Certificates', {
    served: (name: string) =>
      read(() => (host.runs('kube-apiserver') ? { ...host.disk.certificate, name, isCa: false } : undefined)),
    renewControlPlane: () => runJob('renew certificates', () => jobs.renewCertificates(host)),
  });

  const etcd = fake<Machine['etcd']>(command, 'LocalEtcd', {
    readBackupFiles: () => read(() => ({})),
    readImage: () => read(() => 'registry.k8s.io/etcd:3.6.5-0'),
    findTool: () => read(() => 'found' as const),
    tryRestore: () => read(() => undefined),
    recover: () => runJob('recover etcd', () => jobs.rebuildEtcd(host)),
    receive: (_token, _files, snapshot) => change('upload backup', () => void (host.upload = snapshot as Snapshot)),
    stop: () => runJob('stop etcd', () => jobs.stopControlPlane(host)),
    restore: (order) => runJob('restore etcd', () => jobs.restoreEtcd(host, order)),
    finishRestore: () =>
      change('mark master', () => {
        const node = host.disk?.cluster.nodes.get(host.name);
        if (!node) throw commandFailed('there is no Node to mark');
        node.master = true;
      }),
  });

  return fake<Machine>(command, 'Machine', {
    ...{ hostKey, login, upgrader, certificates, etcd },
    logs: fake<Machine['logs']>(command, 'Logs', {
      readError: (part: Part) => read(() => (host.keepsExiting(part) ? `${part}: invalid argument` : '')),
    }),
    puller: fake<Machine['puller']>(command, 'Puller', { pullForKubeadm: () => read(() => undefined) }),
    runtime: fake<Machine['runtime']>(command, 'Runtime', {
      findDeadSocket: () => read(() => (host.hasStopped('runtime') ? CRI_SOCKET : undefined)),
      stopPods: (uids) =>
        change('stop pods', () => {
          for (const pod of site.cluster.deployment.pods) if (uids.includes(pod.uid)) pod.wasKilled = true;
        }),
    }),
    power: fake<Machine['power']>(command, 'Power', {
      inspectBoot: (withRequirement) =>
        read(() => ({
          id: host.bootId,
          isEnding: host.job !== undefined,
          isRebootRequired: withRequirement ? host.needsReboot : undefined,
        })),
      reboot: (bootId) => runJob('reboot', () => jobs.atOnce(() => host.bootId === bootId && host.reboot())),
    }),
    runUserScript: () => runJob('run command', () => jobs.atOnce(() => (host.needsReboot = true))),
    inspect: (_, withJoinFacts, _names, withHealth) =>
      read(() => ({ ...inspect(site, host, withJoinFacts), health: withHealth ? inspectHealth(host) : undefined })),
    inspectKubeadm: async () => ({ kubeadm: site.version, criSocket: CRI_SOCKET }),
    // The model has no operating system.
    inspectSystem: async () => undefined,
    probe: (addresses: string[]) => read(() => addresses.filter((address) => site.at(address).isConnected)),
    lock: (holder, action) =>
      run.background(() =>
        overSsh(() => {
          const other = lockHolder(site, host);
          if (other && other.folder !== holder.folder) return other;
          command.report('lock');
          host.lock = action === 'take' ? { holder, at: site.now } : undefined;
        }),
      ),
    awaitJob: () => read(() => host.finishJob()),
    stopJob: () => change('stop job', () => void (host.job = undefined)),
    uploadCertificates: () => read(() => command.report('change', 'upload certificates')),
    takeInventory: () => change('take inventory', () => (host.inventory = [...host.ownFiles])),
    join: (order, _log, part) =>
      runJob('join', () => (order.credentials ? jobs.kubeadmJoin : jobs.kubeadmInit)(site, host, order, part)),
    wipe: (_, { scope }) =>
      runJob('wipe', () => (command.report('wipe', host, scope), jobs.wipe(host, scope))).then(() => []),
    updateBalancer: (balancer) =>
      change('update balancer', () => {
        if (host.disk) host.disk.balancer = balancer;
        host.cure('lost API name');
      }),
    setHostsEntry: () => change('set name', () => host.cure('lost API name')),
    repair: ({ services }) =>
      runJob('repair', () =>
        jobs.repair(
          host,
          services.map((unit) => (unit === 'kubelet' ? unit : 'runtime')),
        ),
      ),
  });
}

function lockHolder({ now }: Site, { lock }: Host) {
  return now - lock?.at < LOCK_MS ? lock.holder : undefined;
}

function inspect(site: Site, host: Host, withJoinFacts: boolean): HostFacts {
  const { disk, address } = host;
  const { version } = site;
  const joinFacts = { kubeadm: version, kubelet: version, criSocket: CRI_SOCKET, architecture: 'amd64' };
  return {
    hostname: host.name,
    machineId: host.machineId,
    addresses: [address],
    clockAheadMs: 0,
    ca: disk?.cluster?.ca,
    kubernetesFiles: disk?.cluster ? ['/etc/kubernetes/pki/ca.crt'] : [],
    hasEtcdData: disk?.memberId !== undefined,
    joinMarker: disk && { ...disk.claim },
    balancer: disk?.balancer,
    resolves:
      disk && host.sickness !== 'lost API name' ? { [ENDPOINT_NAME]: disk.balancer ? '127.0.0.1' : address } : {},
    apiServer: host.isMaster && !disk.isStopped ? { address, port: 6443, version } : undefined,
    certificates: host.isMaster
      ? [{ name: '/etc/kubernetes/pki/apiserver.crt', isCa: false, ...disk.certificate }]
      : [],
    lockedBy: lockHolder(site, host),
    joinFacts: withJoinFacts ? { ...joinFacts, listeningPorts: [], swapOn: false, capacity: {} } : undefined,
  };
}

function inspectHealth(host: Host): HostHealth {
  const { disk } = host;
  const service = (name: Unit, unit: string, isFailing = false): Service => ({
    unit,
    state: host.hasStopped(name) ? 'stopped' : isFailing ? 'failing' : 'running',
    startsAtBoot: host.sickness !== `disabled ${name}`,
  });
  const missing = [
    disk?.hasKubelet ? [] : 'kubelet.conf',
    host.isMaster ? [] : 'admin.conf',
    host.isMaster && !disk.isStopped ? [] : CONTROL_PLANE_PARTS.map((part) => `manifests/${part}.yaml`),
  ];
  return {
    kubelet: service('kubelet', 'kubelet', !host.runs('kubelet')),
    runtime: service('runtime', 'containerd'),
    kubeletName: host.name,
    missingFiles: missing.flat().map((file) => `/etc/kubernetes/${file}`),
    disks: [],
  };
}

function inspectParts({ now }: Site, host: Host): PartStatus[] {
  const { cluster, isStopped } = host.disk ?? {};
  const member = cluster?.memberOf(host);
  const isHealthy: Partial<Record<Part, boolean>> = {
    etcd: member !== undefined && cluster.runs(member) && cluster.hasQuorum(),
    'kube-apiserver': cluster?.isServedBy(host) ?? false,
  };
  const parts: Part[] = ['kubelet', ...(host.isMaster && !isStopped ? CONTROL_PLANE_PARTS : [])];
  return parts.map((part) => {
    const since = host.restartedAt[part] ?? 0;
    return {
      part,
      serving: host.runs(part) && (isHealthy[part] ?? true),
      process: host.runs(part) ? `${host.boots}.${since}` : undefined,
      restarts: host.keepsExiting(part) ? Math.floor((now - since) / CRASH_LOOP_MS) : 0,
      mounts: [],
    };
  });
}
