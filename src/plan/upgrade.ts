import { systemImages } from '../model/image.js';
import type { Subject } from '../model/step.js';
import { count, roleWord } from '../model/words.js';
import type { After, Draft, DraftStep } from './draft.js';
import { checkImpact, impactsOf, whileStaying } from './impact.js';
import type { Entry } from './roll-call.js';
import type { Situation } from './situation.js';

/** The version that the Clusterfile asks for. With none, the cluster's is whatever it is. */
export function targetVersion({ desired, images }: Situation): string | undefined {
  return (images?.next ?? images?.current.rootfs)?.version ?? desired.kubernetesVersion;
}

export function needsControlPlane({ recorded, facts }: Entry, target: string): boolean {
  return (
    recorded?.role === 'master' &&
    (recorded.upgrading !== undefined || (facts?.apiServer?.version ?? target) !== target)
  );
}

/** A cordon of ours on a host that stays is what an upgrade leaves when it is cut short. */
export function needsKubelet({ recorded, node }: Entry, target: string): boolean {
  return (
    (node?.kubeletVersion ?? target) !== target || (recorded?.phase === 'joined' && recorded.removal !== undefined)
  );
}

/** Every control plane, one at a time, and only then the kubelets, none of which may be newer than an API server. */
export class Upgrade {
  private readonly rootfs: string | undefined;
  private readonly uploads = new Map<Entry, DraftStep>();

  constructor(
    private readonly draft: Draft,
    private readonly situation: Situation,
    private readonly target: string,
  ) {
    this.rootfs = (situation.images?.next ?? situation.images?.current.rootfs)?.reference;
  }

  /** Returns what comes after it. */
  plan(members: readonly Entry[]): After {
    const { desired, live, images } = this.situation;
    const { target: version, rootfs } = this;
    const masters = members.filter(({ recorded }) => recorded?.role === 'master');
    const pending = masters.filter((entry) => needsControlPlane(entry, version) || images?.next !== undefined);
    // The master that had begun goes on first.
    pending.sort((a, b) => Number(b.recorded?.upgrading !== undefined) - Number(a.recorded?.upgrading !== undefined));

    let last: After = [this.fillRegistry(members)];
    const [first] = pending;
    // Retries on one master must not push the snapshot from before the upgrade out of those that are kept.
    if (first && live.etcd && first.recorded?.upgrading === undefined) {
      last = [
        this.draft.add(
          { kind: 'etcd-snapshot', ...this.subject(first), detail: 'save a sealed copy of etcd first' },
          last,
        ),
      ];
    }
    for (const entry of pending) {
      const isFirst = entry === first && pending.length === masters.length;
      const body = {
        kind: 'upgrade-control-plane',
        version,
        rootfs,
        isFirst,
        detail: `kubeadm upgrade ${isFirst ? 'apply' : 'node'}`,
      } as const;
      last = [this.draft.add({ ...body, ...this.subject(entry) }, [last, this.upload(entry)])];
    }
    const due = members.filter((entry) => needsKubelet(entry, version));
    const batches = [
      ...due.filter((entry) => masters.includes(entry)).map((entry) => [entry]),
      ...inBatches(
        due.filter((entry) => !masters.includes(entry)),
        desired.settings.upgrade.maxUnavailable,
      ),
    ];
    for (const batch of batches) {
      const before = last;
      const done = batch.flatMap((entry) => this.upgradeKubelet(entry, before) ?? []);
      last = done.length > 0 ? done : before;
    }
    return last;
  }

  private upgradeKubelet(entry: Entry, after: After): DraftStep | undefined {
    const { desired, live, request } = this.situation;
    const subject = this.subject(entry);
    const { node } = entry;
    const found =
      node && live.api?.workloads && impactsOf([node], live.api.nodes, [], live.api.workloads).get(node.name);
    const impact = found && whileStaying(found);
    const consents = { ...desired.settings.drain, ignoreBudgets: request.ignoreBudgets ?? false };
    const problems = impact ? checkImpact(entry.name, impact, consents) : [];
    for (const problem of problems) this.draft.block(entry.address, problem);
    if (problems.length > 0) return undefined;

    const cordon = this.draft.add({ kind: 'cordon', stays: true, ...subject, detail: '' }, [after, this.upload(entry)]);
    const detail = impact ? count(impact.moving.length, 'pod') : '';
    const drain = this.draft.add({ kind: 'drain', stays: true, impact, ...subject, detail }, [cordon]);
    const body = {
      kind: 'upgrade-kubelet',
      version: this.target,
      rootfs: this.rootfs,
      ...subject,
      detail: '',
    } as const;
    const upgrade = this.draft.add(body, [drain]);
    const isTheirs = entry.recorded?.removal ? !entry.recorded.removal.ourCordon : node?.cordoned;
    return this.draft.add({ kind: 'uncordon', ...subject, detail: isTheirs ? 'your own cordon stays' : '' }, [upgrade]);
  }

  private get system(): string[] {
    const { current, next } = this.situation.images ?? {};
    return current ? systemImages({ ...current, rootfs: next ?? current.rootfs }) : [];
  }

  private upload(entry: Entry): DraftStep | undefined {
    if (this.rootfs === undefined) return undefined;
    const body = {
      kind: 'upload',
      images: this.system,
      checks: false,
      ...this.subject(entry),
      detail: this.rootfs,
    } as const;
    const step = this.uploads.get(entry) ?? this.draft.add(body);
    this.uploads.set(entry, step);
    return step;
  }

  private fillRegistry(members: readonly Entry[]): DraftStep | undefined {
    const { record, images } = this.situation;
    const holder = members.find(({ address }) => address === record.registry?.address);
    if (!images?.next || !holder?.recorded) return undefined;
    const action = {
      kind: 'registry',
      images: this.system,
      applications: [],
      nodeAddress: holder.recorded.nodeAddress,
    } as const;
    return this.draft.add({ ...action, ...this.subject(holder), detail: 'add the new images' }, [this.upload(holder)]);
  }

  private subject({ address, name, recorded, node }: Entry): Subject {
    const from = node?.kubeletVersion ?? this.situation.record.identity?.version;
    const change = from === this.target ? `finishes its upgrade to ${this.target}` : `${from} → ${this.target}`;
    return { host: address, name, reason: `${roleWord(recorded?.role ?? '')}, ${change}` };
  }
}

export function inBatches<Item>(items: readonly Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}
