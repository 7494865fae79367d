import type { Step } from '../../../src/model/step.js';
import type { Settings } from '../model/settings.js';
import { Site } from '../model/site.js';
import type { PromiseCheck } from '../referee.js';

export const successIsObserved: PromiseCheck = {
  number: 3,
  name: 'success is observed',
  check({ site, run, operator }, require) {
    return {
      event(event, step) {
        if (event.event !== 'step-finished' || event.outcome !== 'done' || !step) return;
        // A host that is lost in mid-run takes with it what was true of it.
        const isLost = run.hostLostAt !== undefined && run.fault['host'] === site.at(step.host)?.n;
        const isTrue = hasHappened(step, site, operator.clusterfile.settings, run.began);
        require(isTrue || isLost, `${step.kind} on ${step.name} is called done, and has not happened`);
      },
    };
  },
};

function hasHappened(step: Step, site: Site, wanted: Settings, began: number) {
  const { cluster } = site;
  const host = site.at(step.host);
  const node = cluster?.nodes.get(step.name);
  switch (step.kind) {
    case 'init':
    case 'join':
      return node && !node.isUnready && (step.role === 'node' || cluster.voters.some((member) => member.host === host));
    case 'cordon':
      return !node || node.cordoned;
    case 'uncordon':
    case 'cancel-removal':
      return !node?.cordoned || site.record.hosts.get(step.host).maintenance !== undefined;
    case 'end-maintenance':
      return !node?.cordoned || !step.uncordons;
    case 'begin-maintenance':
      return !node || (node.cordoned && cluster.deployment.podsOn(step.name).length === 0);
    case 'await-host':
      return cluster.isInService(node) && (!host.isMaster || cluster.isServedBy(host));
    case 'drain':
      return !node || cluster.deployment.podsOn(step.name).length === 0;
    case 'etcd-member-remove':
      return !cluster.members.some(({ id }) => id === step.memberId);
    case 'ssh-cleanup':
      return host.disk === undefined;
    case 'delete-node':
      return !node;
    case 'force-remove':
      return !node || !cluster.fences.has(step.name);
    case 'fence':
    case 'lift-fence':
      return cluster.fences.has(step.name) === (step.kind === 'fence');
    case 'etcd-recover':
    case 'etcd-restore':
      return cluster.members.length === 1 && cluster.isServedBy(host);
    case 'repair-host':
      return !/^(stopped|disabled)/.test(host.sickness ?? '');
    case 'etcd-defrag':
      return !cluster.members.find(({ id }) => id === step.memberId)?.isFull;
    case 'etcd-clear-alarm':
      return !cluster.hasAlarm;
    case 'renew-certificates':
      return Number(host.disk?.certificate.serial.split('-')[1]) >= began;
    case 'upload-config':
      return JSON.stringify(cluster.settings) === JSON.stringify(wanted);
    case 'reconfigure': {
      const parts = step.components.flatMap((each) =>
        each === 'kubelet' ? each : ['kube-apiserver', 'kube-scheduler'],
      );
      return parts.every((part) => host.disk?.settings[part] === wanted[part]);
    }
    default:
      return true;
  }
}
