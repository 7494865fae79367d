import { carryOut, remember } from '../../src/apply/carry-out.js';
import type { Session } from '../../src/apply/session.js';
import { survey, type Survey } from '../../src/apply/survey.js';
import type { DesiredCluster } from '../../src/model/desired.js';
import type { RunOutcome } from '../../src/model/event.js';
import type { Request } from '../../src/model/request.js';
import type { Plan } from '../../src/model/step.js';
import { planAbort } from '../../src/plan/abort.js';
import { planCleanup } from '../../src/plan/cleanup.js';
import { planForgetting } from '../../src/plan/forget.js';
import { planChanges } from '../../src/plan/plan.js';
import { planRecovery } from '../../src/plan/recover.js';
import { planMemberRemoval } from '../../src/plan/remove-member.js';
import { planReset } from '../../src/plan/reset.js';
import { standingWithdrawals } from '../../src/plan/withdrawals.js';
import { act, look } from '../../src/watch/round.js';
import { fakeSession, type Stage } from './fake-session.js';
import type { Operator } from './operator.js';

const FILE = '/Clusterfile';

/** What `src/cli/commands` does between its arguments and the planners, without the terminal and the files. */
export class Commands {
  session: Session;

  constructor(
    private readonly stage: Stage,
    private readonly operator: Operator,
    /** The words before the first flag are under `''`. Hosts are addresses. */
    private readonly args: Record<string, string[]>,
  ) {}

  async apply() {
    const { 'force-remove': force, rejoin = [], 'allow-mass-removal': mass } = this.args;
    const desired = this.operator.desired();
    const seen = await this.look(desired, { force, rejoin, allowMassRemoval: mass !== undefined });
    const plan = planChanges(seen);
    const fields = { applied: desired, withdrawn: standingWithdrawals(seen) };
    const isTakenUp = plan.steps.length > 0 || plan.blocked.length === 0;
    const outcome = await this.propose(seen, plan, () => remember(this.session, isTakenUp ? { fields } : {}));
    for (const { address, name, failure } of this.stage.site.record.hosts.values())
      this.stage.referee.require(!failure || this.operator.file.has(address), 'no failure outlives its host', name);
    return outcome;
  }

  async 'node remove'() {
    const { '': only, force } = this.args;
    const [address] = only;
    if (!this.stage.site.record.hosts.has(address)) return 'failed';
    const applied = without(this.operator.desired(), only);
    const seen = await this.look(applied, { only, force: force ? only : [] });
    const plan = planChanges(seen);
    return this.propose(seen, plan, async () => {
      if (plan.blocked.length > 0) return;
      const { store } = this.session;
      const others = (store.record.withdrawn ?? []).filter((each) => each.address !== address);
      const withdrawal = { address, name: store.record.hosts.get(address).name };
      await store.change({ fields: { applied, withdrawn: [...others, withdrawal] } });
      this.operator.file.delete(address);
      await store.change({ fields: { withdrawn: [...others, { ...withdrawal, editedFile: FILE }] } });
    });
  }

  async abort() {
    const leaving = [...this.stage.site.record.hosts.values()].filter(({ phase }) => phase === 'removing');
    const file = new Map([...this.operator.file, ...leaving.map(({ address, role }) => [address, role] as const)]);
    const seen = await this.look(this.operator.desired(file));
    const plan = planAbort(seen);
    const kept = plan.steps.filter(({ kind }) => kind === 'cancel-removal').map(({ host }) => host);
    return this.propose(seen, plan, async () => {
      const withdrawn = seen.record.withdrawn?.filter(({ address }) => !kept.includes(address));
      await remember(this.session, { fields: { withdrawn } });
      for (const address of kept) this.operator.file.set(address, file.get(address));
    });
  }

  async 'node cleanup'() {
    const seen = await this.look(this.operator.desired(), { only: this.args[''] });
    return this.propose(seen, planCleanup(seen, this.args[''][0]));
  }

  async 'node forget'() {
    const { referee } = this.stage;
    const [address] = this.args[''];
    const seen = await this.look(this.operator.desired());
    const plan = planForgetting(seen, address, 'lift-fence' in this.args);
    if (plan.steps.some(({ kind }) => kind === 'forget')) referee.forgotten.add(referee.recordedId(address));
    return this.propose(seen, plan);
  }

  async 'etcd recover'() {
    const seen = await this.look(this.operator.desired());
    return this.propose(seen, planRecovery(seen, this.args.from[0], this.args.dead));
  }

  async 'etcd remove-member'() {
    const seen = await this.look(this.operator.desired());
    const members = seen.live.etcd?.members.filter(({ id }) => this.args[''].includes(id)) ?? [];
    return this.propose(seen, planMemberRemoval(seen, members));
  }

  async reset() {
    const seen = await this.look(this.operator.desired());
    return this.propose(seen, planReset(seen));
  }

  /** One round. */
  async watch(): Promise<RunOutcome> {
    const { applied } = this.stage.site.record;
    if (!applied) return 'done';
    this.session = fakeSession(this.stage, applied);
    this.stage.referee.beginCommand([]);
    const { hasNews, chores } = await look(this.session);
    if (!hasNews && chores.length === 0) return 'done';
    const announce = (plan) => this.operator.read(plan);
    const outcomes = await act(this.session, chores, { ...this.control(), announce, note() {} });
    return [...outcomes.values()].find((outcome) => outcome !== 'done') ?? 'done';
  }

  private look(desired: DesiredCluster, request: Request = { only: [] }) {
    const { site, referee } = this.stage;
    const accepted = this.args['accept-new-host-key'] ?? [];
    for (const address of accepted) referee.acceptedKeys.add(site.at(address).hostKey);
    const givenUp = [request.rejoin, this.args.from && site.hosts.map(({ address }) => address)].flat();
    referee.beginCommand(without(desired, givenUp).hosts);
    this.session = fakeSession(this.stage, desired);
    return survey(this.session, { ...request, accepted, file: FILE }, { settles: true });
  }

  private async propose(seen: Survey, plan: Plan, commit?: () => Promise<void>) {
    this.operator.read(plan);
    this.stage.referee.consent(plan);
    await remember(this.session, seen.learned);
    await commit?.();
    return carryOut(this.session, seen, plan, this.control());
  }

  private control() {
    const emit = async (event) => (this.stage.run.isDead ? new Promise<void>(() => {}) : this.operator.hear(event));
    return { stopping: new AbortController().signal, emit };
  }
}

function without(desired: DesiredCluster, addresses: readonly string[]) {
  return { ...desired, hosts: desired.hosts.filter(({ address }) => !addresses.includes(address)) };
}
