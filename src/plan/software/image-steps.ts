import { systemImages } from '../../model/image.js';
import type { StepTarget } from '../../model/step.js';
import { formatList, roleWord } from '../../util/words.js';
import type { Dependencies, PendingStep, PlanBuilder } from '../builder.js';
import type { Inventory, MatchedHost } from '../inventory/match-hosts.js';
import type { MembershipChange } from '../membership/check-changes.js';
import { currentSoftware, type PlanInput } from '../plan-input.js';

interface Place {
  readonly entry: MatchedHost;
  readonly nodeAddress: string;
}

/** The steps that cluster images add to a plan. Without images it adds none. */
export class ImageSteps {
  private readonly system: readonly string[];
  private readonly newApplications: readonly string[];
  private readonly staying: readonly MatchedHost[];
  private readonly uploads = new Map<string, PendingStep>();
  private readonly pointed: PendingStep[] = [];
  private readonly commands: PendingStep[] = [];
  private registry?: PendingStep;

  constructor(
    private readonly builder: PlanBuilder,
    private readonly input: PlanInput,
    inventory: Inventory,
    private readonly changes: readonly MembershipChange[],
  ) {
    const { images } = input;
    const leaving = new Set(changes.filter(({ leave }) => leave).map(({ entry }) => entry));
    const had = installedApplications(input);
    this.system = images ? systemImages(images.current) : [];
    this.newApplications = images?.current.applications.filter((reference) => !had.includes(reference)) ?? [];
    this.staying = inventory.entries.filter(
      (entry) => entry.access === 'logged-in' && entry.recorded?.phase === 'joined' && !leaving.has(entry),
    );
    for (const gone of had.filter((reference) => !images?.current.applications.includes(reference))) {
      builder.warn(`${gone} has left spec.image, which uninstalls nothing.`);
    }
  }

  /** What a live host's departure must follow: by then no other host needs the registry that it may have. */
  get registryHasMoved(): Dependencies {
    return [this.registry, this.pointed];
  }

  /** The registry goes to a master that stays when its host is leaving, or is down while a joining host needs it. */
  placeRegistry(): void {
    const { record } = this.input;
    if (!this.bringsSoftware) return;
    const holder = this.staying.find(({ address }) => address === record.registry?.address);
    if (holder) {
      if (this.hasNewImages) this.fillRegistry(placeOf(holder), 'has the registry', 'add the new images');
      this.pointAtRegistry(this.staying.filter((entry) => this.hasLostRegistry(entry)));
      return;
    }

    const place = this.needsNewRegistry ? this.newPlace() : undefined;
    if (!place) return;
    const former = record.registry?.address ?? place.entry.address;
    const reason = former === place.entry.address ? 'gets the registry' : `takes the registry over from ${former}`;
    this.fillRegistry(place, reason, 'fill and start it');
    this.pointAtRegistry(this.staying);
  }

  /** Returns what the join must follow. */
  beforeJoin(entry: MatchedHost, subject: StepTarget, after: Dependencies): Dependencies {
    if (this.system.length === 0) return after;
    const upload = this.upload(entry, subject, after);
    if (!this.bringsSoftware) return [upload];
    const runsHooks = needsSoftware(entry);
    const detail = runsHooks ? "run the image's init hooks" : 'it keeps its own runtime and kubeadm';
    return [
      this.builder.add({ kind: 'install', images: this.system, runsHooks, ...subject, detail }, [
        upload,
        this.registry,
      ]),
    ];
  }

  afterJoin(subject: StepTarget, join: PendingStep): void {
    if (this.system.length > 0) this.runCommands(subject, this.system, [join]);
  }

  /** New patches for the members, and then the applications, in order, from a master that stays. */
  finish(joins: Dependencies, master: MatchedHost | undefined): void {
    if (this.input.request.kind !== 'clusterfile') return;
    for (const entry of this.staying.filter((each) => this.missingOn(each).length > 0)) {
      const subject = subjectOf(entry, `gets ${formatList(this.missingOn(entry))}`);
      this.runCommands(subject, this.missingOn(entry), [this.upload(entry, subject, []), this.registry]);
    }
    let last: Dependencies = [joins, this.commands, this.registry, this.pointed];
    if (!master) return;
    const subject = subjectOf(master, 'installs the applications');
    for (const reference of this.newApplications) {
      last = [
        this.builder.add({ kind: 'application', images: this.system, reference, ...subject, detail: reference }, last),
      ];
    }
  }

  private get bringsSoftware(): boolean {
    return currentSoftware(this.input).kind === 'image';
  }

  private get hasNewImages(): boolean {
    if (this.newApplications.length > 0) return true;
    return this.input.request.kind === 'clusterfile' && this.staying.some((entry) => this.missingOn(entry).length > 0);
  }

  private get needsNewRegistry(): boolean {
    const { record, request } = this.input;
    const address = record.registry?.address ?? '';
    const isGone = record.identity !== undefined && record.hosts.get(address)?.phase !== 'joined';
    return (
      this.hasNewImages ||
      this.changes.some(({ join, leave, entry }) => join ?? (leave && entry.address === address)) ||
      (isGone && request.kind === 'clusterfile')
    );
  }

  /** As a host has that was out of reach when the registry moved. */
  private hasLostRegistry({ facts }: MatchedHost): boolean {
    const { record, request } = this.input;
    const { domain = '', target } = record.registry ?? {};
    return request.kind === 'clusterfile' && facts?.resolves !== undefined && facts.resolves[domain] !== target;
  }

  private fillRegistry({ entry, nodeAddress }: Place, reason: string, detail: string): void {
    const subject = subjectOf(entry, reason);
    const applications = this.input.images?.current.applications ?? [];
    const body = { kind: 'registry', images: this.system, applications, nodeAddress, ...subject, detail } as const;
    this.registry = this.builder.add(body, [this.upload(entry, subject, [])]);
  }

  private pointAtRegistry(entries: readonly MatchedHost[]): void {
    const detail = this.input.record.registry?.domain ?? '';
    for (const entry of entries.filter(({ address }) => address !== this.registry?.body.host)) {
      const body = { kind: 'point-registry', ...subjectOf(entry, 'follows the registry'), detail } as const;
      this.pointed.push(this.builder.add(body, [this.registry]));
    }
  }

  private runCommands(subject: StepTarget, runs: readonly string[], after: Dependencies): void {
    this.commands.push(
      this.builder.add(
        { kind: 'image-commands', images: this.system, runs, ...subject, detail: "run the images' CMD" },
        after,
      ),
    );
  }

  private upload(entry: MatchedHost, subject: StepTarget, after: Dependencies): PendingStep {
    const checks = this.bringsSoftware && !this.staying.includes(entry) && needsSoftware(entry);
    const body = { kind: 'upload', images: this.system, checks, ...subject, detail: formatList(this.system) } as const;
    const step = this.uploads.get(entry.address) ?? this.builder.add(body, after);
    this.uploads.set(entry.address, step);
    return step;
  }

  /** An upgrade replaces the rootfs without running its commands again. */
  private missingOn({ recorded }: MatchedHost): string[] {
    const { rootfs, superseded = [] } = this.input.images?.current ?? {};
    const has = recorded?.images ?? [];
    const hasRootfs = has.some((reference) => superseded.includes(reference));
    return this.system.filter(
      (reference) => !has.includes(reference) && !(hasRootfs && reference === rootfs?.reference),
    );
  }

  private newPlace(): Place | undefined {
    const named = new Set(
      this.input.desired.hosts.filter(({ roles }) => roles.includes('registry')).map(({ address }) => address),
    );
    const places = [
      ...this.staying.map(placeOf),
      ...this.changes.flatMap(({ entry, join, leave }) =>
        join && !leave ? [{ entry, nodeAddress: join.nodeAddress }] : [],
      ),
    ];
    return (
      places.find(({ entry }) => named.has(entry.address)) ??
      places.find(({ entry }) => (entry.wanted ?? entry.recorded)?.role === 'master')
    );
  }
}

function placeOf(entry: MatchedHost): Place {
  return { entry, nodeAddress: entry.recorded?.nodeAddress ?? entry.address };
}

function subjectOf({ address, name, wanted, recorded }: MatchedHost, reason: string): StepTarget {
  return { host: address, name, reason: `${roleWord((wanted ?? recorded)?.role ?? '')}, ${reason}` };
}

/** A host that somebody else has prepared keeps what it has, since the image's clean hooks would take it away. */
export function needsSoftware({ facts, recorded }: MatchedHost): boolean {
  const { kubeadm, kubelet, hasImages } = facts?.joinFacts ?? {};
  return !kubeadm || !kubelet || hasImages === true || recorded?.uninstall !== undefined;
}

/** One that is to run again counts as not installed. */
export function installedApplications({ record, request }: PlanInput): string[] {
  const installed = (record.identity && record.images?.applications) ?? [];
  const rerun = request.kind === 'clusterfile' ? request.rerun : undefined;
  return installed.filter((reference) => !rerun?.includes(reference));
}
