import { systemImages } from '../../model/image.js';
import type { SoftwareSource } from '../../model/software-source.js';
import type { StepTarget } from '../../model/step.js';
import { roleWord } from '../../util/words.js';
import type { Dependencies, PendingStep, PlanBuilder } from '../builder.js';
import type { MatchedHost } from '../inventory/match-hosts.js';
import { type PlanInput, wantedSoftware } from '../plan-input.js';
import { isMaster, planDrained, planRolling } from './rolling.js';

export function needsControlPlane({ recorded, facts }: MatchedHost, target: string): boolean {
  return (
    recorded?.role === 'master' &&
    (recorded.upgrading !== undefined || (facts?.apiServer?.version ?? target) !== target)
  );
}

/** Its own cordon on a host that stays is what an upgrade leaves when it is cut short. */
export function needsKubelet({ recorded, node }: MatchedHost, target: string): boolean {
  const { phase, removal, cordonedFor = 'upgrade' } = recorded ?? {};
  const wasCutShort = phase === 'joined' && removal !== undefined && cordonedFor === 'upgrade';
  return (node?.kubeletVersion ?? target) !== target || wasCutShort;
}

/** Every control plane, one at a time, and only then the kubelets, none of which may be newer than an API server. */
export class Upgrade {
  private readonly source: SoftwareSource;
  private readonly uploads = new Map<MatchedHost, PendingStep>();

  constructor(
    private readonly builder: PlanBuilder,
    private readonly input: PlanInput,
    private readonly target: string,
  ) {
    this.source = wantedSoftware(input);
  }

  /** Returns what comes after it. */
  plan(members: readonly MatchedHost[], after: Dependencies): Dependencies {
    const { input, builder, target: version, source } = this;
    const rootfs = source.kind === 'image' ? source.reference : undefined;
    const masters = members.filter(isMaster);
    const pending = masters.filter((entry) => needsControlPlane(entry, version) || input.images?.next);
    // The master that had begun goes on first.
    pending.sort((a, b) => Number(b.recorded?.upgrading !== undefined) - Number(a.recorded?.upgrading !== undefined));
    const [first] = pending;
    const due = members.filter((entry) => needsKubelet(entry, version));
    const notesOf = (entry: MatchedHost, hosts: readonly MatchedHost[]): { notes?: string[] } =>
      entry === (first ?? due[0]) && hosts === (first ? pending : due) ? { notes: [this.whyThisVersion] } : {};

    let prepared: Dependencies = [after, this.fillRegistry(members)];
    // Retries on one master must not push the snapshot from before the upgrade out of those that are kept.
    if (first && input.observed.etcd && first.recorded?.upgrading === undefined) {
      const detail = 'save a sealed copy of etcd first';
      prepared = [builder.add({ kind: 'etcd-snapshot', ...this.subject(first), detail }, prepared)];
    }
    const controlPlanes = planRolling(input, pending, {
      after: prepared,
      planHost: (entry, before) => {
        const isFirst = entry === first && pending.length === masters.length;
        const detail = `kubeadm upgrade ${isFirst ? 'apply' : 'node'}`;
        const body = { kind: 'upgrade-control-plane', version, rootfs, isFirst, detail } as const;
        return builder.add({ ...body, ...this.subject(entry), ...notesOf(entry, pending) }, [
          before,
          this.upload(entry),
        ]);
      },
    });
    return planRolling(input, due, {
      after: controlPlanes,
      planHost: (entry, before) => {
        const subject = this.subject(entry);
        return planDrained(builder, input, entry, {
          subject,
          operation: 'upgrade',
          after: () => [before, this.upload(entry)],
          work: { kind: 'upgrade-kubelet', version, rootfs, ...subject, detail: '', ...notesOf(entry, due) },
        });
      },
    });
  }

  private get whyThisVersion(): string {
    switch (this.source.kind) {
      case 'prepared':
        return `ClusterConfiguration's kubernetesVersion asks for ${this.target}`;
      case 'image':
        return `the image ${this.source.reference} in spec.image has ${this.target}`;
    }
  }

  private get system(): string[] {
    const { current, next } = this.input.images ?? {};
    return current ? systemImages({ ...current, rootfs: next ?? current.rootfs }) : [];
  }

  private upload(entry: MatchedHost): PendingStep | undefined {
    if (this.source.kind !== 'image') return undefined;
    const body = {
      kind: 'upload',
      images: this.system,
      checks: false,
      ...this.subject(entry),
      detail: this.source.reference,
    } as const;
    const step = this.uploads.get(entry) ?? this.builder.add(body);
    this.uploads.set(entry, step);
    return step;
  }

  private fillRegistry(members: readonly MatchedHost[]): PendingStep | undefined {
    const { record, images } = this.input;
    const holder = members.find(({ address }) => address === record.registry?.address);
    if (!images?.next || !holder?.recorded) return undefined;
    const action = {
      kind: 'registry',
      images: this.system,
      applications: [],
      nodeAddress: holder.recorded.nodeAddress,
    } as const;
    return this.builder.add({ ...action, ...this.subject(holder), detail: 'add the new images' }, [
      this.upload(holder),
    ]);
  }

  private subject({ address, name, recorded, node }: MatchedHost): StepTarget {
    const from = node?.kubeletVersion ?? this.input.record.identity?.version;
    const change = from === this.target ? `finishes its upgrade to ${this.target}` : `${from} → ${this.target}`;
    return { host: address, name, reason: `${roleWord(recorded?.role ?? '')}, ${change}` };
  }
}
