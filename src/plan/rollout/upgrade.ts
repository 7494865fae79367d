import { KUBERNETES_PROGRAMS, kubernetesPrograms } from '../../model/release.js';
import type { SoftwareSource } from '../../model/software-source.js';
import type { StepTarget } from '../../model/step.js';
import { formatList } from '../../util/words.js';
import type { Dependencies, PendingStep, PlanBuilder } from '../builder.js';
import { isMaster, type MatchedHost, stepTarget } from '../inventory/match-hosts.js';
import { type PlanInput, wantedSoftware } from '../plan-input.js';
import { ImageSteps } from '../software/image-steps.js';
import { hasRegistryRole, registryOn } from '../software/registry-contents.js';
import { hasOurKubernetes } from '../software/release.js';
import { planDrained, planRolling } from './rolling.js';

export function needsControlPlane({ recorded, facts }: MatchedHost, target: string): boolean {
  return (
    recorded?.role === 'master' &&
    (recorded.upgrading !== undefined || (facts?.apiServer?.version ?? target) !== target)
  );
}

/** A host that still has an upgrade's cordon was left halfway, even if its kubelet is new. */
export function needsKubelet({ recorded, node }: MatchedHost, target: string): boolean {
  const { phase, removal, cordonedFor = 'upgrade' } = recorded ?? {};
  const wasCutShort = phase === 'joined' && removal !== undefined && cordonedFor === 'upgrade';
  return (node?.kubeletVersion ?? target) !== target || wasCutShort;
}

/** Every control plane, one at a time, and only then the kubelets, none of which may be newer than an API server. */
export class Upgrade {
  private readonly source: SoftwareSource;
  private readonly images: ImageSteps;
  private readonly releaseUploads = new Map<MatchedHost, PendingStep>();

  constructor(
    private readonly builder: PlanBuilder,
    private readonly input: PlanInput,
    private readonly version: string,
  ) {
    const { current, next } = input.images ?? {};
    this.source = wantedSoftware(input);
    // The registry has the applications' images already.
    this.images = new ImageSteps(builder, current && { ...current, rootfs: next ?? current.rootfs, applications: [] });
  }

  /** Returns what comes after it. */
  plan(hosts: readonly MatchedHost[], after: Dependencies): Dependencies {
    const { input, builder, version } = this;
    const masters = hosts.filter(isMaster);
    const pending = masters.filter((entry) => needsControlPlane(entry, version) || input.images?.next);
    // A master that an earlier run began goes first.
    pending.sort((a, b) => Number(b.recorded?.upgrading !== undefined) - Number(a.recorded?.upgrading !== undefined));
    const [first] = pending;
    const due = hosts.filter((entry) => needsKubelet(entry, version));
    // The plan's first step of the upgrade says what asked for this version.
    const why = { notes: [this.whyThisVersion] };

    const filled = this.fillRegistries(hosts);
    // kube-proxy gets its new image on every host as soon as the control plane has been upgraded.
    let prepared: Dependencies = [after, filled, first && hosts.map((entry) => this.pull(entry, filled))];
    // Retries on one master must not push the snapshot from before the upgrade out of those that are kept.
    if (first && input.observed.etcd && first.recorded?.upgrading === undefined) {
      const detail = 'save an encrypted snapshot first';
      prepared = [builder.add({ kind: 'etcd-snapshot', ...this.stepTarget(first), detail }, prepared)];
    }
    const controlPlanes = planRolling(input, pending, {
      after: prepared,
      planHost: (entry, before) => {
        const isFirst = entry === first && pending.length === masters.length;
        const detail = `kubeadm upgrade ${isFirst ? 'apply' : 'node'}`;
        const body = { kind: 'upgrade-control-plane', version, ...this.supply(entry), isFirst, detail } as const;
        return builder.add({ ...body, ...this.stepTarget(entry), ...(entry === first && why) }, [
          before,
          this.upload(entry),
        ]);
      },
    });
    return planRolling(input, due, {
      after: controlPlanes,
      planHost: (entry, before) => {
        const target = this.stepTarget(entry);
        return planDrained(builder, input, entry, {
          target,
          operation: 'upgrade',
          after: () => [before, this.upload(entry)],
          work: {
            kind: 'upgrade-kubelet',
            version,
            ...this.supply(entry),
            ...target,
            detail: '',
            ...(!first && entry === due[0] && why),
          },
        });
      },
    });
  }

  private get whyThisVersion(): string {
    switch (this.source.kind) {
      case 'prepared':
        return `ClusterConfiguration's kubernetesVersion asks for ${this.version}`;
      case 'release':
        return `install.kubernetes in Settings asks for ${this.version}`;
      case 'image':
        return `the image ${this.source.reference} in spec.image has ${this.version}`;
    }
  }

  /** Where the host gets the new programs. With neither field, it runs `upgrade.installCommand`. */
  private supply(entry: MatchedHost): { rootfs?: string; uploaded?: true } {
    if (this.source.kind === 'image') return { rootfs: this.source.reference };
    const isOurs = hasOurKubernetes(entry) || this.input.observed.assumed;
    return this.source.kind === 'release' && isOurs ? { uploaded: true } : {};
  }

  private upload(entry: MatchedHost): PendingStep | undefined {
    const { rootfs, uploaded } = this.supply(entry);
    const target = this.stepTarget(entry);
    if (!uploaded) return rootfs === undefined ? undefined : this.images.upload(target);
    const body = { kind: 'upload-release', programs: kubernetesPrograms(this.version), ...target } as const;
    const step =
      this.releaseUploads.get(entry) ?? this.builder.add({ ...body, detail: formatList(KUBERNETES_PROGRAMS) });
    this.releaseUploads.set(entry, step);
    return step;
  }

  /** The one that serves, and each standby that has been set up. */
  private fillRegistries(hosts: readonly MatchedHost[]): Dependencies {
    const { record, images, desired } = this.input;
    if (!images?.next) return [];
    return hosts.map((entry) => {
      const serves = entry.address === record.registry?.address;
      const isStandby = hasRegistryRole(entry.address, desired) && registryOn(entry)?.state !== 'absent';
      if (!entry.recorded || !(serves || isStandby)) return undefined;
      const target = this.stepTarget(entry);
      const filling = { nodeAddress: entry.recorded.nodeAddress, detail: 'add the new images' };
      return this.images.fillRegistry(target, { ...filling, ...(!serves && { standby: true }) }, [this.upload(entry)]);
    });
  }

  private pull(entry: MatchedHost, after: Dependencies): PendingStep | undefined {
    if (this.source.kind !== 'image') return undefined;
    const body = { kind: 'pull-images', version: this.version, ...this.stepTarget(entry) } as const;
    return this.builder.add({ ...body, detail: 'before any host is changed' }, [after, this.upload(entry)]);
  }

  private stepTarget(entry: MatchedHost): StepTarget {
    const from = entry.node?.kubeletVersion ?? this.input.record.identity?.version;
    return stepTarget(entry, from === this.version ? `finishes its upgrade to ${from}` : `${from} → ${this.version}`);
  }
}
