import { OperatorError } from '../../src/model/problem.js';
import type { SshTarget } from '../../src/model/shell.js';
import type { Stage } from './fake-session.js';
import { kubeadmInit, kubeadmJoin, rebuildEtcd, wipe } from './jobs.js';
import { sshError } from './run.js';

export function logIn({ site, referee }: Stage, { address, logins, pinnedKey }: SshTarget) {
  const host = site.at(address);
  if (!host.isReachable) return { failure: 'unreachable' } as const;
  if (pinnedKey !== undefined && pinnedKey !== host.hostKey) return { failure: 'host-key-changed' } as const;
  referee.onLogin(host);
  const login = logins.find(({ password }) => password === host.password);
  return login ? { login } : ({ failure: 'login-refused' } as const);
}

/** Stands for `Machine`. */
export function connect(stage: Stage, target: SshTarget) {
  const { site, run, referee } = stage;
  const host = site.at(target.address);
  const { boots, hostKey } = host;
  const { login, failure } = logIn(stage, target);
  if (failure) throw sshError(failure, failure === 'host-key-changed' ? hostKey : undefined);

  const onHost = <Reply>(effect: () => Reply) =>
    run.call(() => {
      if (!host.isReachable || host.boots !== boots) throw sshError('disconnected');
      return effect();
    });

  async function runJob(stages: Iterator<void>, onStart: () => void) {
    const job = await onHost(() => (onStart(), host.start(stages)));
    while (await onHost(() => host.job === job && (host.advanceJob(), host.job === job)));
    if (job.error) throw new OperatorError({ code: 'command-failed', message: job.error.message, next: '' });
  }

  const fitness = {
    kubeadm: site.version,
    kubelet: site.version,
    criSocket: 'unix:///run/containerd/containerd.sock',
    listeningPorts: [],
    swapOn: false,
    architecture: 'amd64',
    capacity: {},
  };
  return {
    hostKey,
    login,
    inspect: (_, withFitness) => onHost(() => ({ ...host.facts(), fitness: withFitness ? fitness : undefined })),
    probe: (addresses) => onHost(() => addresses.filter((address) => site.at(address).isConnected)),
    awaitJob: () => onHost(() => host.finishJob()),
    stopJob: () => onHost(() => void (host.job = undefined)),
    takeInventory: () => onHost(() => []),
    uploadCertificates: () => onHost(() => {}),
    join: (order) =>
      runJob((order.ticket ? kubeadmJoin : kubeadmInit)(site, host, order), () => referee.onJoin(host, order)),
    wipe: () => runJob(wipe(host), () => referee.onWipe(host)).then(() => []),
    upgrader: { restartKubelet: () => onHost(() => void (host.hasRegistered = false)) },
    etcd: { recover: () => runJob(rebuildEtcd(host), () => referee.onChange(host, 'a recovery')) },
    updateBalancer: (balancer) =>
      onHost(() => {
        referee.onChange(host, 'a new balancer');
        referee.require(
          referee.recordedId(host.address) === host.machineId,
          'only the recorded machine is changed',
          `${host.name} gets a balancer`,
        );
        if (host.disk) host.disk.balancer = balancer;
      }),
  };
}
