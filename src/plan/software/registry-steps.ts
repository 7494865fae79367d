import type { StepTarget } from '../../model/step.js';
import { sortBy } from '../../util/group.js';
import type { Dependencies, PendingStep, PlanBuilder } from '../builder.js';
import { type MatchedHost, matchHosts, stepTarget, type WorkingHost } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import type { ImageSteps, UploadOptions } from './image-steps.js';
import { hasRegistryRole, lossWarning, registryOn } from './registry-contents.js';
import { RegistryCopies } from './registry-copies.js';

export interface RegistryHost {
  readonly entry: MatchedHost;
  readonly nodeAddress: string;
  /** For a host that has not joined yet. It is called only if that host gets the registry, so it may add steps. */
  readonly prepare?: () => UploadOptions;
}

interface Need {
  /** There are cluster images whose container images no registry has yet. */
  readonly hasNewImages?: boolean;
  readonly joining?: readonly RegistryHost[];
  /** The addresses of the hosts that this plan takes out. */
  readonly leaving?: ReadonlySet<string>;
}

/** After this step, its host is the one that the cluster pulls from. */
export function startsServing({ body }: PendingStep): boolean {
  return (body.kind === 'registry' || body.kind === 'start-registry') && !body.standby;
}

/**
 * Keeps the cluster's registry on a host that stays, and a standby on every other host that has the role `registry`. It
 * goes on from the steps that the plan has already, so any planner may ask for the registry.
 */
export class RegistrySteps {
  /** The step after which the registry serves, unless it does so already. */
  serving?: PendingStep;
  readonly pointed: PendingStep[] = [];
  private readonly copies: RegistryCopies;
  private holder?: MatchedHost;

  constructor(
    private readonly builder: PlanBuilder,
    private readonly input: PlanInput,
    private readonly staying: readonly WorkingHost[],
    private readonly images: ImageSteps,
  ) {
    this.copies = new RegistryCopies(builder, input);
    this.serving = builder.steps.findLast(startsServing);
    const address = this.serving?.body.host ?? input.record.registry?.address;
    this.holder = staying.find((entry) => entry.address === address);
  }

  /** Starts or moves the registry where it must, gives it the images that other hosts have, and leads every host to it. */
  serve({ hasNewImages = false, joining = [], leaving }: Need = {}): void {
    if (!hasNewImages && (this.serving || this.mayServeUnseen(leaving))) return;
    const chosen = this.choose(joining);
    if (!chosen) return;
    const { entry, nodeAddress } = chosen;
    const moves = entry !== this.holder;
    const target = stepTarget(entry, moves ? this.describeMove(entry) : 'has the registry');
    const { state } = registryOn(entry) ?? {};

    if (hasNewImages || state === 'absent' || (moves && (joining.includes(chosen) || !this.isCurrent(entry)))) {
      this.serving = this.fill(chosen, target, moves || state === 'absent');
    } else if (moves || state === 'stopped') {
      const detail = moves ? 'it has the images already' : '';
      this.serving = this.builder.add({ kind: 'start-registry', nodeAddress, ...target, detail });
    }
    this.holder = entry;
    const collected = this.copies.collect(entry, target, !hasNewImages, [this.serving]);
    const hasNewAddress = moves && nodeAddress !== this.input.record.registry?.target;
    for (const host of this.staying) if (hasNewAddress || this.isMisled(host)) this.point(host, collected);
    const loss = moves || state === 'absent' ? lossWarning(this.input) : undefined;
    if (loss) this.builder.warn(loss);
  }

  keepStandbys({ hasNewImages = false }: Need = {}): void {
    for (const entry of this.staying.filter((each) => this.isStandby(each))) {
      const { nodeAddress } = entry.recorded;
      const target = stepTarget(entry, 'has a standby registry');
      const { state } = registryOn(entry) ?? {};
      if (state === 'absent' && !hasNewImages && this.isFromEarlierRelease(entry)) {
        this.builder.warn(
          `${entry.name} has the role registry, and no standby registry. To set one up, take the role off, apply, and put it back.`,
        );
        continue;
      }
      let step: PendingStep | undefined;
      if (hasNewImages || state === 'absent')
        step = this.fill({ entry, nodeAddress }, target, state === 'absent', true);
      else if (state === 'stopped')
        step = this.builder.add({ kind: 'start-registry', nodeAddress, standby: true, ...target, detail: '' });
      if (this.holder) this.copies.share(this.holder, entry, target, [step, this.serving]);
    }
  }

  /** A host with the role gets its standby registry once it has joined. */
  afterJoin(entry: MatchedHost, nodeAddress: string, target: StepTarget, join: PendingStep): void {
    if (!this.holder || !this.isStandby(entry)) return;
    const filled = this.fill({ entry, nodeAddress }, target, true, true, [join]);
    // Whatever it has now is gone once it has been wiped to join again.
    this.copies.share(this.holder, undefined, target, [filled, this.serving]);
  }

  /** A host that only we cannot log in to may well serve the others, and has images that no other could get from it. */
  private mayServeUnseen(leaving: Need['leaving']): boolean {
    const entry = matchHosts(this.input).entries.find(({ address }) => address === this.input.record.registry?.address);
    return entry?.access === 'no-login' && entry.recorded?.phase === 'joined' && !leaving?.has(entry.address);
  }

  /** It stays where it is, unless it is down there and up on a standby. */
  private choose(joining: readonly RegistryHost[]): RegistryHost | undefined {
    const hosts = [...this.staying.map((entry) => ({ entry, nodeAddress: entry.recorded.nodeAddress })), ...joining];
    const rank = ({ entry }: RegistryHost): number => {
      const { state } = registryOn(entry) ?? {};
      const isNamed = hasRegistryRole(entry.address, this.input.desired);
      return [
        entry === this.holder && (this.serving !== undefined || (state ?? 'serving') === 'serving'),
        isNamed && state === 'serving',
        entry === this.holder,
        isNamed,
        state === 'serving',
        (entry.wanted ?? entry).role === 'master',
      ].indexOf(true);
    };
    const fit = hosts.filter((host) => rank(host) >= 0);
    return sortBy(fit, rank)[0];
  }

  private describeMove({ address }: MatchedHost): string {
    const former = this.input.record.registry?.address ?? address;
    return former === address ? 'gets the registry' : `takes the registry over from ${former}`;
  }

  /** The host was out of reach when the registry moved, or has lost the name. */
  private isMisled({ facts: { resolves } }: WorkingHost): boolean {
    const { registry } = this.input.record;
    return registry !== undefined && resolves !== undefined && resolves[registry.domain] !== registry.target;
  }

  private isStandby({ address }: MatchedHost): boolean {
    return hasRegistryRole(address, this.input.desired) && this.holder !== undefined && address !== this.holder.address;
  }

  /** Release 0.1.0 gave a registry to the first host with the role only, and a cluster that it made plans nothing. */
  private isFromEarlierRelease({ address }: MatchedHost): boolean {
    const { registry, applied } = this.input.record;
    return !registry?.supplied && applied !== undefined && hasRegistryRole(address, applied);
  }

  /** A standby may have been down when the cluster got new images. */
  private isCurrent(entry: MatchedHost): boolean {
    const { state = 'absent', images = {} } = registryOn(entry) ?? {};
    return state !== 'absent' && (this.input.record.registry?.latest ?? []).every((name) => name in images);
  }

  private fill(
    host: RegistryHost,
    target: StepTarget,
    isNew: boolean,
    standby?: true,
    after?: Dependencies,
  ): PendingStep {
    const detail = isNew ? `fill and start ${standby ? 'a standby' : 'it'}` : 'add the new images';
    const work = { nodeAddress: host.nodeAddress, detail, standby, older: this.findOlderRootfs() };
    return this.images.fillRegistry(target, work, [this.images.upload(target, host.prepare?.()), after]);
  }

  /** Halfway through an upgrade, some masters still run the containers of the rootfs image before. */
  private findOlderRootfs(): string | undefined {
    const { rootfs, superseded } = this.input.record.images ?? {};
    const versions = this.staying.flatMap(({ facts }) => facts.apiServer?.version ?? []);
    return versions.some((version) => version !== rootfs?.version) ? superseded?.at(-1) : undefined;
  }

  private point(entry: WorkingHost, after: Dependencies): void {
    const isDone = this.builder.steps.some(
      (step) => step.body.host === entry.address && (step.body.kind === 'point-registry' || step === this.serving),
    );
    if (isDone) return;
    const detail = this.input.record.registry?.domain ?? '';
    const target = stepTarget(entry, "needs the registry's address");
    this.pointed.push(this.builder.add({ kind: 'point-registry', ...target, detail }, [this.serving, after]));
  }
}
