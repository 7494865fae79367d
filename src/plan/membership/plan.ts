import type { Plan } from '../../model/step.js';
import { roleWord } from '../../util/words.js';
import type { After, Draft } from '../builder.js';
import type { Roll } from '../inventory/match-hosts.js';
import type { Situation } from '../plan-input.js';
import { FILE_GUARDS, guardedPlan } from '../safety/gate.js';
import { decideMoves, type Move, needsDrain } from './check-changes.js';
import { Cordons } from './cordon-chain.js';
import { Joins } from './join.js';
import { beginCourse, type Course } from './projection.js';
import { Departure } from './remove.js';
import { addNotices } from './warnings.js';

/** For a command that names the hosts that may change, and does not apply the Clusterfile as a whole. */
export function planChanges(situation: Situation): Plan {
  return guardedPlan(situation, { skips: FILE_GUARDS }, (draft, roll) => addMembershipSteps(situation, roll, draft));
}

/** From the hosts that are wanted to the steps that get there. Every join and removal is planned here. */
export function addMembershipSteps(situation: Situation, roll: Roll, draft: Draft): void {
  const moves = decideMoves(situation, roll, draft);
  const course = beginCourse(situation, roll, draft, moves);
  clearAbandonedLearners(course, roll, moves);
  sequence(course, roll, moves);
  addNotices(situation, roll, moves, draft);
}

/** The whole order of a plan. */
function sequence(course: Course, roll: Roll, moves: readonly Move[]): void {
  const { draft, membership, balancers, installs, workingMasters } = course;
  const joins = new Joins(course);
  const departures = new Map(moves.filter(({ leave }) => leave).map((move) => [move, new Departure(course, move)]));
  const mayLeave = (move: Move): Departure | undefined => {
    // A host is not wiped for a join that would be refused. One whose member is in the way, or is lost, leaves first.
    const leavesAnyway = move.leave?.grounds !== undefined || (move.entry.member !== undefined && isAiling(move));
    const departure = departures.get(move);
    const refusal = departure && (departure.refusal() ?? (leavesAnyway ? undefined : joins.refusal(move)));
    if (refusal) draft.block(move.entry.address, refusal);
    if (refusal) departures.delete(move);
    return departures.get(move);
  };
  const isAiling = ({ entry }: Move): boolean => entry.member?.healthy !== true || entry.member.learner;
  const isLive = (move: Move): boolean => needsDrain(move) || (move.leave !== undefined && !isAiling(move));

  // 1. Removals that were called off, and the registry, which joins need and a leaving host may have.
  installs.placeRegistry();
  for (const { entry } of moves.filter(({ cancel }) => cancel)) {
    const reason = `${roleWord(entry.recorded?.role ?? '')}, stays after all`;
    const detail = entry.recorded?.removal?.ourCordon ? 'lift our cordon' : '';
    draft.add({ kind: 'cancel-removal', host: entry.address, name: entry.name, reason, detail });
    if (entry.recorded?.role === 'master') balancers.addMaster(entry.recorded.nodeAddress, entry.name);
  }

  // 2. Dead hosts and dead members leave, because etcd takes no new member while it has one.
  const arrivals = new Map(moves.filter(({ join, leave }) => join && !leave).map((move): [Move, After] => [move, []]));
  const ailing = moves.filter((move) => move.leave && isAiling(move));
  for (const move of ailing.sort((a, b) => Number(!a.entry.member) - Number(!b.entry.member))) {
    if (isLive(move)) {
      if (move.entry.member) mayLeave(move)?.leaveControlPlane();
      continue;
    }
    const gone = mayLeave(move)?.plan([]);
    if (gone && move.join) arrivals.set(move, gone);
  }

  // 3. Joins. A master that is half joined goes first, since etcd has room for one learner.
  const rank = ({ entry }: Move): number =>
    entry.wanted?.role === 'node' ? 2 : Number(entry.recorded?.phase !== 'joining');
  for (const [move, gone] of [...arrivals].sort(([a], [b]) => rank(a) - rank(b))) joins.add(move, gone);
  if (joins.steps.some(({ body }) => 'role' in body && body.role === 'master')) balancers.update(membership.settled);

  // 4. Live hosts leave: first those that come back as masters, and masters last, so that one is always there.
  const cordons = new Cordons(draft, [[...joins.steps], installs.registryHasMoved]);
  const firstRejoin = joins.steps.length;
  const turn = ({ entry, join }: Move): number => {
    if (join) return entry.wanted?.role === 'master' ? 0 : 1;
    return entry.recorded?.role === 'node' ? 2 : 3;
  };
  let lastMaster: After = [];
  for (const move of moves.filter(isLive).sort((a, b) => turn(a) - turn(b))) {
    const isMaster = move.entry.recorded?.role === 'master';
    const earlierJoins = joins.steps.slice(needsDrain(move) ? firstRejoin : 0);
    const gone = mayLeave(move)?.plan(
      [earlierJoins, needsDrain(move) ? [] : installs.registryHasMoved, isMaster ? lastMaster : []],
      cordons,
    );
    if (gone && isMaster) lastMaster = gone;
    if (gone) joins.add(move, gone);
  }
  balancers.finish(membership.settled);
  installs.finish(
    joins.steps,
    roll.entries.find(({ address }) => workingMasters.has(address)),
  );
}

/** A learner of ours whose host has gone quiet stops every other master's join, and removing it risks nothing. */
function clearAbandonedLearners({ membership }: Course, roll: Roll, moves: readonly Move[]): void {
  if (!moves.some(({ join, entry }) => join && entry.wanted?.role === 'master')) return;
  for (const entry of roll.entries) {
    const { member, recorded, address, name } = entry;
    const isAbandoned = member?.learner && recorded?.phase === 'joining' && !moves.some((move) => move.entry === entry);
    if (isAbandoned) {
      membership.remove(member, { host: address, name, reason: 'master, left half joined' }, []);
    }
  }
}
