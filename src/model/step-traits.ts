import { isControlPlanePart } from './files.js';
import { isOnMasters } from './rollout.js';
import type { Plan, Step, StepAction } from './step.js';

/** What the operator must have confirmed, beyond the plan as a whole. */
export type Consent =
  /** That the step's machine is switched off. */
  | 'machine-off'
  /** That the cluster as it is now will end. They type its name. */
  | 'cluster-name'
  /** That the step's add-on is deleted, with its data. */
  | 'uninstall';

export interface StepTraits {
  /**
   * The machine that it may log in to: the `recorded` one, or the one that was `observed` for the plan, which may be
   * new to the record. The executor checks that at every login.
   */
  readonly machine: 'none' | 'recorded' | 'observed';
  /**
   * Without this, it leaves the API as it is. It may run `before` there is one, `restart` its own master's, or `stop`
   * them all. No Lease can guard such a step, so the run also locks the masters themselves.
   */
  readonly api?: 'before' | 'restart' | 'stop';
  readonly consent?: Consent;
  /** Whether its host `joins` the cluster or `leaves` it. A master leaves only while another one serves. */
  readonly membership?: 'joins' | 'leaves';
  /** On a worker that has died or been replaced since the plan was made it is skipped, and holds up no later step. */
  readonly optionalOnWorker?: true;
  /** It changes nothing that a rollout's plan depends on, so the rollout may follow it in the same run. */
  readonly precedesRollout?: true;
  /** It makes a kubelet start containers, so a cluster's own registry is started or moved before it. */
  readonly startsContainers?: true;
}

const TRAITS: Readonly<Record<Step['kind'], StepTraits>> = {
  // Joining
  init: { machine: 'observed', api: 'before', membership: 'joins' },
  join: { machine: 'observed', membership: 'joins' },
  'pre-pull': { machine: 'observed' },
  'undo-join': { machine: 'recorded', membership: 'leaves' },
  balancer: { machine: 'recorded', optionalOnWorker: true },
  'point-endpoint': { machine: 'recorded' },

  // Removing
  cordon: { machine: 'none' },
  drain: { machine: 'recorded', startsContainers: true },
  uncordon: { machine: 'none' },
  'cancel-removal': { machine: 'none' },
  'ssh-cleanup': { machine: 'recorded', membership: 'leaves' },
  'delete-node': { machine: 'none' },
  'confirm-loss': { machine: 'none', consent: 'machine-off' },
  fence: { machine: 'none' },
  'force-remove': { machine: 'none', membership: 'leaves' },
  'lift-fence': { machine: 'none', membership: 'leaves' },
  forget: { machine: 'none', membership: 'leaves' },
  dissolve: { machine: 'none', api: 'stop', consent: 'cluster-name', membership: 'leaves' },

  // etcd
  'etcd-snapshot': { machine: 'none' },
  'etcd-compact': { machine: 'none' },
  'etcd-defrag': { machine: 'none', api: 'restart' },
  'etcd-clear-alarm': { machine: 'recorded' },
  'etcd-member-remove': { machine: 'recorded', membership: 'leaves' },
  'etcd-recover': { machine: 'recorded', api: 'stop', consent: 'cluster-name', startsContainers: true },
  'restore-upload': { machine: 'observed', startsContainers: true },
  'stop-control-plane': { machine: 'recorded', api: 'stop', consent: 'cluster-name' },
  'etcd-restore': { machine: 'observed', api: 'stop', consent: 'cluster-name', startsContainers: true },
  reconcile: { machine: 'none' },
  'restart-kubelet': { machine: 'recorded', optionalOnWorker: true, startsContainers: true },
  'mark-master': { machine: 'recorded' },
  'end-restore': { machine: 'none' },

  // Hosts with a new address
  'copy-etcd-data': { machine: 'recorded', api: 'stop' },
  'move-host': { machine: 'recorded', api: 'restart' },
  'etcd-detour': { machine: 'recorded', api: 'stop' },
  'etcd-member-update': { machine: 'recorded' },
  'finish-move': { machine: 'recorded' },

  // A new endpoint
  'certify-endpoint': { machine: 'recorded' },
  'check-endpoint': { machine: 'recorded' },
  'store-endpoint': { machine: 'none' },
  'switch-endpoint': { machine: 'recorded' },
  'retire-endpoint': { machine: 'recorded' },
  'finish-endpoint': { machine: 'none' },

  // Cluster images
  upload: { machine: 'observed' },
  registry: { machine: 'observed' },
  'start-registry': { machine: 'recorded', precedesRollout: true },
  'point-registry': { machine: 'recorded', precedesRollout: true },
  'copy-images': { machine: 'observed', precedesRollout: true },
  'pull-images': { machine: 'recorded', startsContainers: true },
  install: { machine: 'observed' },
  'image-commands': { machine: 'recorded' },
  application: { machine: 'recorded' },

  // Stock hosts
  'install-release': { machine: 'observed' },
  'upload-release': { machine: 'recorded' },
  'set-up-host': { machine: 'recorded', precedesRollout: true },
  'configure-firewall': { machine: 'recorded', optionalOnWorker: true, precedesRollout: true },
  'configure-registries': { machine: 'observed', precedesRollout: true },
  'import-images': { machine: 'observed', precedesRollout: true },

  // The API's VIP
  'configure-vip': { machine: 'recorded', precedesRollout: true },
  'confirm-vip': { machine: 'recorded', precedesRollout: true },
  'release-vip': { machine: 'recorded' },
  'remove-vip': { machine: 'recorded', precedesRollout: true },

  // Add-ons
  'install-addon': { machine: 'recorded', startsContainers: true },
  'uninstall-addon': { machine: 'recorded', consent: 'uninstall' },
  'await-network': { machine: 'none' },

  // The operator's own scripts
  hook: { machine: 'recorded' },

  // What a host has from its group
  'mark-node': { machine: 'none', precedesRollout: true },
  'place-files': { machine: 'recorded', optionalOnWorker: true, precedesRollout: true },

  // Encryption of Secrets
  'set-encryption': { machine: 'recorded', api: 'restart', startsContainers: true },
  'store-encryption': { machine: 'recorded' },
  'rewrite-secrets': { machine: 'recorded' },

  // Repairs
  'repair-host': { machine: 'recorded', optionalOnWorker: true, startsContainers: true },

  // Rollouts
  'upgrade-control-plane': { machine: 'recorded', api: 'restart', startsContainers: true },
  'upgrade-kubelet': { machine: 'recorded', api: 'restart', startsContainers: true },
  'cancel-upgrade': { machine: 'recorded', precedesRollout: true },
  'upload-config': { machine: 'recorded' },
  reconfigure: { machine: 'recorded', api: 'restart', startsContainers: true },
  'renew-certificates': { machine: 'recorded', api: 'restart', startsContainers: true },
  'renew-kubelet': { machine: 'recorded' },

  // Maintenance and reboots
  'begin-maintenance': { machine: 'none' },
  'end-maintenance': { machine: 'none' },
  // It restarts nothing itself. With the trait, a master that could not be restarted is not drained either.
  'check-health': { machine: 'none', api: 'restart' },
  'run-command': { machine: 'recorded', api: 'restart' },
  reboot: { machine: 'recorded', api: 'restart' },
  'await-host': { machine: 'recorded' },
  'cancel-reboot': { machine: 'none' },

  // Replacing the CAs
  'create-ca': { machine: 'recorded' },
  'trust-ca': { machine: 'recorded', api: 'restart', startsContainers: true },
  'publish-ca': { machine: 'none' },
  'sign-with-ca': { machine: 'recorded', api: 'restart', startsContainers: true },
  'reissue-kubelet': { machine: 'recorded' },
  'restart-pods': { machine: 'none' },
  'serve-with-ca': { machine: 'recorded', api: 'restart', startsContainers: true },
  'drop-ca': { machine: 'recorded', api: 'restart', startsContainers: true, consent: 'cluster-name' },
  'end-rotation': { machine: 'none' },

  // Failover
  'power-off': { machine: 'none', membership: 'leaves' },
  'release-pod': { machine: 'none' },
};

/** The traits of its kind, less those that this one step does not have. */
export function traitsOf(step: StepAction): StepTraits {
  const traits = TRAITS[step.kind];
  if (step.kind === 'confirm-loss' && step.grounds !== 'off') return { ...traits, consent: undefined };
  if (step.kind === 'hook' && step.on === 'before-join') return { ...traits, machine: 'observed' };
  if (step.kind === 'reconfigure' && !step.components.some(isOnMasters) && !step.restarts?.some(isControlPlanePart))
    return { ...traits, api: undefined };
  if (step.kind === 'move-host' && step.withoutApi) return { ...traits, api: 'stop' };
  return traits;
}

export function consentsNeeded({ steps }: Plan): Consent[] {
  return [...new Set(steps.flatMap((step) => traitsOf(step).consent ?? []))];
}
