import { advice, muster } from '../../model/advice.js';
import { isLoggedIn } from '../../model/observed.js';
import type { Problem } from '../../model/problem.js';
import type { Plan } from '../../model/step.js';
import { isMaster, isWorking, type MatchedHost, matchHosts } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { FILE_GUARDS, guardedPlan, type GuardName } from '../safety/gate.js';
import { MoveSteps } from './move-steps.js';
import { movingHosts } from './moving-hosts.js';

/** For `apply`, which does nothing else while a host has moved. Without such a host there is no plan. */
export function planMoves(input: PlanInput): Plan | undefined {
  const moving = movingHosts(input, matchHosts(input));
  // A worker waits for the API, whose repair is another plan's work.
  if (moving.length === 0 || (!input.observed.api && !moving.some(isMaster))) return undefined;
  const plan = guardedPlan(input, { skips: apiGuards(input) }, (builder, inventory) => {
    new MoveSteps(builder, input, inventory).add();
    builder.warn(advice`This plan only moves hosts. Run ${muster('apply')} again for any other change.`);
  });
  // With too few masters for a quorum and nothing left to do on them, the guards have the advice.
  return plan.steps.length === 0 && plan.blocked.some(({ code }) => code === 'no-quorum') ? undefined : plan;
}

/** For `node move`. The host of that `name` is said to be at `address`. */
export function planNodeMove(input: PlanInput, name: string, address: string): Plan {
  const entry = matchHosts(input).entries.find((each) => each.address === address);
  const problem = checkFound(entry, name, address);
  const skips = [...FILE_GUARDS, ...(problem ? (['own-connection', 'control-plane'] as const) : apiGuards(input))];
  return guardedPlan(input, { skips }, (builder, inventory) => {
    if (problem) return builder.block(address, problem);
    if (movingHosts(input, inventory).length > 0) return new MoveSteps(builder, input, inventory).add();
    builder.warn(`${name} still has its node address, ${entry?.recorded?.nodeAddress}, so the cluster stays as it is.`);
  });
}

/** A master that has moved may be the very reason why the API is down. */
function apiGuards(input: PlanInput): GuardName[] {
  return movingHosts(input, matchHosts(input)).some(isMaster) ? ['control-plane'] : [];
}

function checkFound(entry: MatchedHost | undefined, name: string, address: string): Problem | undefined {
  if (entry && isWorking(entry) && entry.name === name) return undefined;
  const probe = entry?.probe;
  if (probe && !isLoggedIn(probe) && probe.failure !== 'host-key-changed') return probe.problem;
  const what = isLoggedIn(probe) ? 'does not have its files' : 'has another host key';
  const acceptKey = isLoggedIn(probe)
    ? ''
    : `\nIf ${name} has made itself a new key, add: --accept-new-host-key ${address}`;
  return {
    code: 'another-machine',
    message: `The machine at ${address} is not the recorded ${name}: it ${what}.`,
    next: advice`To put it in the place of ${name}, run: ${muster('node replace', name, '--with', address)}${acceptKey}`,
  };
}
