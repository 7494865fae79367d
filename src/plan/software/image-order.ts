import type { StepTarget } from '../../model/step.js';
import { formatList } from '../../util/words.js';
import type { Dependencies, PendingStep, PlanBuilder } from '../builder.js';
import { type MatchedHost, stepTarget, type WorkingHost } from '../inventory/match-hosts.js';
import type { JoiningChange, MembershipChange } from '../membership/change.js';
import { currentSoftware, type PlanInput } from '../plan-input.js';
import { ImageSteps, installedApplications, missingImages, needsSoftware } from './image-steps.js';

interface RegistryHost {
  readonly entry: MatchedHost;
  readonly nodeAddress: string;
}

/** Places the steps of cluster images among the joins and removals of a plan. Without images it adds none. */
export class ImageOrder {
  private readonly steps: ImageSteps;
  private readonly newApplications: readonly string[];
  private readonly joined: readonly WorkingHost[];
  private readonly pointed: PendingStep[] = [];
  private readonly commands: PendingStep[] = [];
  private registry?: PendingStep;

  constructor(
    private readonly builder: PlanBuilder,
    private readonly input: PlanInput,
    staying: readonly WorkingHost[],
    private readonly changes: readonly MembershipChange[],
  ) {
    const listed = input.images?.current.applications ?? [];
    const installed = installedApplications(input);
    this.steps = new ImageSteps(builder, input.images?.current);
    this.newApplications = listed.filter((reference) => !installed.includes(reference));
    this.joined = staying.filter(({ recorded }) => recorded.phase === 'joined');
    for (const gone of installed.filter((reference) => !listed.includes(reference))) {
      builder.warn(`${gone} has left spec.image, which uninstalls nothing.`);
    }
  }

  /** What a live host's removal must follow: by then no other host needs the registry that it may have. */
  get registryHasMoved(): Dependencies {
    return [this.registry, this.pointed];
  }

  /** The cluster has a registry, on a host that stays and answers. */
  get keepsRegistry(): boolean {
    return this.hasRootfs && this.registryHost !== undefined;
  }

  /**
   * The registry moves to a master that stays when its host is leaving, or is down while a joining host needs it.
   * `prepare` adds what must come first on a host that has not joined yet.
   */
  placeRegistry(prepare: (joining: JoiningChange) => Dependencies): void {
    if (!this.hasRootfs) return;
    if (this.registryHost) {
      if (this.hasNewImages)
        this.fillRegistry(asRegistryHost(this.registryHost), 'has the registry', 'add the new images');
      return;
    }

    const chosen = this.needsNewRegistry ? this.chooseRegistryHost() : undefined;
    if (!chosen) return;
    const former = this.input.record.registry?.address ?? chosen.entry.address;
    const reason = former === chosen.entry.address ? 'gets the registry' : `takes the registry over from ${former}`;
    const joining = this.changes.filter((change) => change.kind === 'join').find(({ entry }) => entry === chosen.entry);
    this.fillRegistry(chosen, reason, 'fill and start it', joining && prepare(joining));
    for (const entry of this.joined) this.pointAtRegistry(entry);
  }

  pointAtRegistry(entry: WorkingHost): void {
    if (entry.address === this.registry?.body.host) return;
    const detail = this.input.record.registry?.domain ?? '';
    const target = stepTarget(entry, "needs the registry's address");
    this.pointed.push(this.builder.add({ kind: 'point-registry', ...target, detail }, [this.registry]));
  }

  /** Returns what the join must follow. */
  beforeJoin(entry: MatchedHost, target: StepTarget, after: Dependencies): Dependencies {
    if (this.steps.system.length === 0) return after;
    const runsHooks = this.hasRootfs && needsSoftware(entry);
    const upload = this.steps.upload(target, { checks: runsHooks, after });
    return [this.hasRootfs ? this.steps.install(target, runsHooks, [upload, this.registry]) : upload];
  }

  /** Returns the host's last step. */
  afterJoin(target: StepTarget, join: PendingStep): PendingStep {
    if (this.steps.system.length === 0) return join;
    const commands = this.steps.runCommands(target, this.steps.system, [join]);
    this.commands.push(commands);
    return commands;
  }

  /** Runs the commands of these images on a host that has joined. */
  runOn(entry: WorkingHost, references: readonly string[]): void {
    const target = stepTarget(entry, `gets ${formatList(references)}`);
    this.commands.push(this.steps.runCommands(target, references, [this.steps.upload(target), this.registry]));
  }

  /** One after another, in the Clusterfile's order, once every host has its images. */
  installApplications(joins: Dependencies, master: MatchedHost | undefined): void {
    if (this.input.request.kind !== 'clusterfile' || !master) return;
    const target = stepTarget({ ...master, role: 'master' }, 'installs the applications');
    let last: Dependencies = [joins, this.commands, this.registry, this.pointed];
    for (const reference of this.newApplications) {
      const body = { kind: 'application', images: this.steps.system, reference, ...target, detail: reference } as const;
      last = [this.builder.add(body, last)];
    }
  }

  private get hasRootfs(): boolean {
    return currentSoftware(this.input).kind === 'image';
  }

  private get registryHost(): WorkingHost | undefined {
    return this.joined.find(({ address }) => address === this.input.record.registry?.address);
  }

  private get hasNewImages(): boolean {
    const { input } = this;
    if (this.newApplications.length > 0) return true;
    return input.request.kind === 'clusterfile' && this.joined.some((entry) => missingImages(entry, input).length > 0);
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

  private fillRegistry(
    { entry, nodeAddress }: RegistryHost,
    reason: string,
    detail: string,
    after?: Dependencies,
  ): void {
    const isNew = !this.joined.some((each) => each === entry);
    this.registry = this.steps.fillRegistry(stepTarget(entry, reason), nodeAddress, detail, {
      checks: isNew && needsSoftware(entry),
      after,
    });
  }

  /** A host with the role `registry`, or else the first master. */
  private chooseRegistryHost(): RegistryHost | undefined {
    const named = new Set(
      this.input.desired.hosts.filter(({ roles }) => roles.includes('registry')).map(({ address }) => address),
    );
    const joining = this.changes.filter((change) => change.kind === 'join');
    const hosts = [
      ...this.joined.map(asRegistryHost),
      ...joining.map(({ entry, join }) => ({ entry, nodeAddress: join.nodeAddress })),
    ];
    return (
      hosts.find(({ entry }) => named.has(entry.address)) ??
      hosts.find(({ entry }) => (entry.wanted ?? entry).role === 'master')
    );
  }
}

function asRegistryHost(entry: WorkingHost): RegistryHost {
  return { entry, nodeAddress: entry.recorded.nodeAddress };
}
