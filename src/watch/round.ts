import { carryOut, remember, type Control } from '../apply/carry-out.js';
import type { Session } from '../apply/session.js';
import { survey, type Survey } from '../apply/survey.js';
import type { RunOutcome } from '../model/event.js';
import { renewsLease } from '../model/live.js';
import type { Plan } from '../model/step.js';
import { chooseFailover, noteFailures, planFailover, planPowerOff } from '../plan/failover.js';
import { planPodRelease } from '../plan/pod-release.js';

export interface Finding {
  /** Something is to be recorded or done, which takes the lock. */
  readonly needsAction: boolean;
  readonly holdsBack?: string;
}

export interface RoundControl extends Control {
  readonly announce: (plan: Plan) => void;
  readonly note: (text: string) => void;
  /** False while a failover that has failed is backing off. */
  readonly mayFailOver: boolean;
}

/** Changes nothing. While every kubelet renews its lease, it costs two requests. */
export async function look(session: Session, mayFailOver: boolean): Promise<Finding> {
  const { identity, hosts } = session.store.record;
  if (!identity) return { needsAction: false };
  const nodes = await session.world.kube.nodes.list();
  const isWell = nodes.every((node) => node.ready && renewsLease(node));
  if (isWell && ![...hosts.values()].some(({ failure }) => failure)) return { needsAction: false };

  const seen = await inspect(session);
  const { failed, holdsBack } = chooseFailover(seen);
  const hasNews = Boolean(noteFailures(seen, '').put?.length);
  return {
    needsAction: hasNews || planPodRelease(seen).steps.length > 0 || (mayFailOver && failed !== undefined),
    holdsBack,
  };
}

/** For the holder of the lock, which looks again: the operator may have changed the cluster in between. */
export async function act(session: Session, control: RoundControl): Promise<RunOutcome[]> {
  const { store } = session;
  let seen = await inspect(session);
  await remember(session, seen.learned);
  const news = noteFailures(seen, new Date(seen.live.at).toISOString());
  await remember(session, news);
  for (const { name, failure } of news.put ?? [])
    control.note(failure ? `${name} is dead.` : `${name} is no longer dead.`);
  seen = { ...seen, record: store.record };

  const outcomes: RunOutcome[] = [];
  const run = async (plan: Plan, situation: Survey): Promise<RunOutcome | undefined> => {
    if (plan.steps.length + plan.blocked.length === 0) return undefined;
    control.announce(plan);
    outcomes.push(await carryOut(session, situation, plan, control));
    return outcomes.at(-1);
  };

  await run(planPodRelease(seen), seen);
  const { failed } = control.mayFailOver ? chooseFailover(seen) : {};
  if (failed?.recorded) {
    const isOff = (await run(planPowerOff(seen, failed), seen)) === 'done';
    const { plan, request } = planFailover(seen, failed.recorded, isOff);
    await run(plan, { ...seen, request });
  }
  return outcomes;
}

function inspect(session: Session): Promise<Survey> {
  const { desired, store } = session;
  const hasFailure = [...store.record.hosts.values()].some(({ failure }) => failure);
  const needsSpares = desired.settings.failover.enabled && (hasFailure || desired.settings.failover.periodMs === 0);
  const spares = desired.hosts.filter(({ role }) => needsSpares && role === 'spare').map(({ address }) => address);
  return survey(
    session,
    { only: [] },
    {
      widen: (focus) => ({
        ...focus,
        addresses: [...new Set([...focus.addresses, ...spares])],
        joining: new Set(spares),
        workloads: desired.settings.nodeDownPodDeletionPolicy !== 'do-nothing',
      }),
    },
  );
}
