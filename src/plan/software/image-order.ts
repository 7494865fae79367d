import type { StepTarget } from '../../model/step.js';
import { formatList } from '../../util/words.js';
import type { Dependencies, PendingStep, PlanBuilder } from '../builder.js';
import { type MatchedHost, stepTarget, type WorkingHost } from '../inventory/match-hosts.js';
import type { JoiningChange, MembershipChange } from '../membership/change.js';
import { currentSoftware, type PlanInput } from '../plan-input.js';
import { ImageSteps, installedApplications, missingImages, needsSoftware } from './image-steps.js';
import { RegistrySteps } from './registry-steps.js';

/** Places the steps of cluster images among the joins and removals of a plan. Without images it adds none. */
export class ImageOrder {
  private readonly steps: ImageSteps;
  private readonly newApplications: readonly string[];
  private readonly joined: readonly WorkingHost[];
  private readonly commands: PendingStep[] = [];
  private readonly registry: RegistrySteps;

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
    this.registry = new RegistrySteps(builder, input, this.joined, this.steps);
    for (const gone of installed.filter((reference) => !listed.includes(reference))) {
      builder.warn(`${gone} has left spec.image, which uninstalls nothing.`);
    }
  }

  /** What a live host's removal must follow: by then no other host needs the registry that it may have. */
  get registryHasMoved(): Dependencies {
    return [this.registry.serving, this.registry.pointed];
  }

  /**
   * For an apply, a join, and the removal of the registry's host. `prepare` adds what must come first on a host that
   * has not joined yet.
   */
  placeRegistry(prepare: (joining: JoiningChange) => Dependencies): void {
    const { changes, hasNewImages, input } = this;
    const appliesFile = input.request.kind === 'clusterfile';
    const leaving = new Set(changes.filter(({ leave }) => leave).map(({ entry }) => entry.address));
    const isNeeded =
      appliesFile || changes.some(({ join }) => join) || leaving.has(input.record.registry?.address ?? '');
    if (!this.hasRootfs || !isNeeded) return;
    const joining = changes
      .filter((change) => change.kind === 'join')
      .map((change) => ({
        entry: change.entry,
        nodeAddress: change.join.nodeAddress,
        prepare: () => ({ checks: needsSoftware(change.entry), after: prepare(change) }),
      }));
    this.registry.serve({ hasNewImages, joining, leaving });
    if (appliesFile) this.registry.keepStandbys({ hasNewImages });
  }

  /** Returns what the join must follow. */
  beforeJoin(entry: MatchedHost, target: StepTarget, after: Dependencies): Dependencies {
    if (this.steps.system.length === 0) return after;
    const runsHooks = this.hasRootfs && needsSoftware(entry);
    const upload = this.steps.upload(target, { checks: runsHooks, after });
    return [this.hasRootfs ? this.steps.install(target, runsHooks, [upload, this.registry.serving]) : upload];
  }

  /** Returns the host's last step. */
  afterJoin({ entry, join: { nodeAddress } }: JoiningChange, target: StepTarget, join: PendingStep): PendingStep {
    if (this.steps.system.length === 0) return join;
    const commands = this.steps.runCommands(target, this.steps.system, [join]);
    this.commands.push(commands);
    if (this.hasRootfs) this.registry.afterJoin(entry, nodeAddress, target, commands);
    return commands;
  }

  /** Runs the commands of these images on a host that has joined. */
  runOn(entry: WorkingHost, references: readonly string[]): void {
    const target = stepTarget(entry, `gets ${formatList(references)}`);
    this.commands.push(this.steps.runCommands(target, references, [this.steps.upload(target), this.registry.serving]));
  }

  /** One after another, in the Clusterfile's order, once every host has its images. */
  installApplications(joins: Dependencies, master: MatchedHost | undefined): void {
    if (this.input.request.kind !== 'clusterfile' || !master) return;
    const target = stepTarget({ ...master, role: 'master' }, 'installs the applications');
    let last: Dependencies = [joins, this.commands, this.registryHasMoved];
    for (const reference of this.newApplications) {
      const body = { kind: 'application', images: this.steps.system, reference, ...target, detail: reference } as const;
      last = [this.builder.add(body, last)];
    }
  }

  private get hasRootfs(): boolean {
    return currentSoftware(this.input).kind === 'image';
  }

  private get hasNewImages(): boolean {
    const { input } = this;
    if (this.newApplications.length > 0) return true;
    return input.request.kind === 'clusterfile' && this.joined.some((entry) => missingImages(entry, input).length > 0);
  }
}
