import { type CaDependants, type CaRotation, hasPassed, type HostStage } from '../../model/ca-rotation.js';
import type { Plan, StepTarget } from '../../model/step.js';
import { formatList } from '../../util/words.js';
import type { Dependencies, HostWork, PlanBuilder } from '../builder.js';
import { type Inventory, isMaster, isWorking, type WorkingHost } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { planRolling } from '../rollout/rolling.js';
import { FILE_GUARDS, guardedPlan } from '../safety/gate.js';
import { checkHosts, checkRequest, isFinishRepeated, type RotationRequest } from './checks.js';
import { describeConsequences } from './consequences.js';

const DETAILS: Readonly<Record<HostStage, (age: string, otherAge: string) => string>> = {
  'trust-ca': () => 'trust both the old CAs and the new',
  'sign-with-ca': (age) => `sign with the ${age} keys, and reissue all but the API server's certificate`,
  'reissue-kubelet': (age) => `a certificate from the ${age} CA, and new tokens for its pods`,
  'serve-with-ca': (age) => `the API server's certificate from the ${age} CA`,
  'drop-ca': (_, otherAge) => `stop trusting the ${otherAge} CAs`,
};

/** The rotation as it stands once this request has been confirmed. */
export function rotationFor(recorded: CaRotation | undefined, request: RotationRequest): CaRotation | undefined {
  if (!recorded || request !== 'undo' || recorded.isUndo) return recorded;
  return { from: recorded.to, to: recorded.from, phase: recorded.phase, isUndo: true };
}

/** Every host passes a stage before any begins the next, so that no certificate is ever shown to one that distrusts it. */
export function planCaRotation(input: PlanInput, request: RotationRequest, dependants?: CaDependants): Plan {
  return guardedPlan(input, { skips: FILE_GUARDS }, (builder, inventory) => {
    const refusal = checkRequest(input, request);
    if (refusal) return builder.blockCluster(inventory.entries.find(isMaster)?.address ?? '', refusal);
    if (isFinishRepeated(input.record, request)) {
      new RotationSteps(builder, input, inventory, undefined).addSnapshot();
      return builder.warn('No rotation is under way. The CAs that the last one replaced have been dropped already.');
    }
    const blocked = checkHosts(input, inventory, request);
    for (const each of blocked) builder.block(each.host, each);
    if (inventory.entries.some((entry) => isMaster(entry) && builder.blockedHosts.includes(entry.address))) return;

    const steps = new RotationSteps(builder, input, inventory, rotationFor(input.record.caRotation, request));
    steps.addIssuing(dependants?.staleWorkloads ?? []);
    const drops = request !== 'begin' && blocked.length === 0;
    if (drops) steps.addDropping();
    for (const warning of describeConsequences(input, request, drops, dependants)) builder.warn(warning);
  });
}

class RotationSteps {
  private readonly hosts: readonly WorkingHost[];
  private last: Dependencies = [];
  private hasMarkedNoReturn = false;

  constructor(
    private readonly builder: PlanBuilder,
    private readonly input: PlanInput,
    { entries }: Inventory,
    private readonly rotation: CaRotation | undefined,
  ) {
    // An undo leaves out the hosts that have never heard of the new CAs.
    const isConcerned = ({ facts }: WorkingHost): boolean =>
      !rotation?.isUndo || (facts.caHistory ?? []).includes(rotation.from);
    const blocked = builder.blockedHosts;
    this.hosts = entries.filter(isWorking).filter((host) => isConcerned(host) && !blocked.includes(host.address));
  }

  /** Ends with both sets of CAs trusted, and all but the API servers' certificates issued by the new one. */
  addIssuing(staleWorkloads: readonly string[]): void {
    const { phase = 'trusting', isUndo, publishedAt } = this.rotation ?? {};
    if (phase === 'dropping' || (isUndo && phase === 'trusting')) return;
    if (!this.rotation) {
      this.addSnapshot();
      this.addForCluster({ kind: 'create-ca', detail: 'and a service account key' });
    }
    if (!isUndo) this.addStage('trust-ca', this.hosts);
    if (!isUndo && publishedAt === undefined)
      this.addForCluster({ kind: 'publish-ca', detail: 'give both to new pods, and to hosts that join' });
    this.addStage('sign-with-ca', this.hosts.filter(isMaster));
    this.addStage('reissue-kubelet', this.hosts);
    if (!isUndo && staleWorkloads.length > 0) {
      const detail = `those of ${formatList(staleWorkloads, 10)}, one of each at a time`;
      this.addForCluster({ kind: 'restart-pods', detail });
    }
  }

  addDropping(): void {
    const { phase, isUndo } = this.rotation ?? {};
    const hasIssued = phase === 'issuing' || (phase === 'trusting' && !isUndo);
    if (phase !== 'dropping') this.addSnapshot();
    if (hasIssued) this.addStage('serve-with-ca', this.hosts.filter(isMaster));
    this.addStage('drop-ca', this.hosts);
    this.addForCluster({ kind: 'end-rotation', detail: 'update the ConfigMaps and token Secrets' });
    this.addSnapshot();
  }

  addSnapshot(): void {
    if (!this.input.record.identity?.externalEtcd) this.addForCluster({ kind: 'etcd-snapshot', detail: '' });
  }

  private addStage(stage: HostStage, hosts: readonly WorkingHost[]): void {
    const { rotation } = this;
    const due = hosts.filter(({ facts }) => !rotation || !hasPassed(facts.caStage, rotation, stage));
    const detail = rotation?.isUndo ? DETAILS[stage]('old', 'new') : DETAILS[stage]('new', 'old');
    this.last = planRolling(this.input, due, {
      after: this.last,
      planHost: (entry, after) => {
        const body = { kind: stage, host: entry.address, name: entry.name, reason: this.reason, detail };
        return this.builder.add({ ...body, pointOfNoReturn: this.markNoReturn(stage) }, after);
      },
    });
  }

  private markNoReturn(stage: HostStage): true | undefined {
    if (stage !== 'drop-ca' || this.hasMarkedNoReturn || this.rotation?.phase === 'dropping') return undefined;
    return (this.hasMarkedNoReturn = true);
  }

  private addForCluster(work: HostWork): void {
    this.last = [this.builder.add({ ...work, ...this.firstMaster }, this.last)];
  }

  private get firstMaster(): StepTarget {
    const master = [...this.input.record.hosts.values()].find(
      ({ role, phase }) => role === 'master' && phase === 'joined',
    );
    return { host: master?.address ?? '', name: master?.name ?? '', reason: this.reason };
  }

  private get reason(): string {
    return this.rotation?.isUndo ? 'back to the old CAs' : 'new CAs';
  }
}
