import { advice, muster } from '../../model/advice.js';
import { isInMaintenance } from '../../model/downtime.js';
import type { Problem } from '../../model/problem.js';
import type { Plan } from '../../model/step.js';
import { describeAccess } from '../inventory/explain.js';
import { isMaster, type MatchedHost, stepTarget } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { assessDrains, describeDrain } from '../rollout/rolling.js';
import { findDependence } from '../safety/absence.js';
import { API_GUARDS, FILE_GUARDS, guardedPlan } from '../safety/gate.js';
import { checkImpact, drainConsents } from '../workloads/drain-impact.js';
import { cannotDoWithout, checkSettled, listSingleDuties } from './checks.js';

/** Drains the hosts, and records that they are to be left alone. If one is refused, none is touched. */
export function planMaintenance(input: PlanInput, addresses: readonly string[]): Plan {
  return guardedPlan(input, { skips: FILE_GUARDS }, (builder, { entries }) => {
    const hosts = entries.filter(({ address }) => addresses.includes(address));
    const impacts = assessDrains(input, hosts);
    for (const entry of hosts) {
      const impact = impacts.get(entry.name);
      const refusal = checkSettled(entry) ?? checkMasters(entry, hosts, input);
      const problems = refusal ? [refusal] : impact ? checkImpact(entry.name, impact, drainConsents(input)) : [];
      for (const problem of problems) builder.block(entry.address, problem);
    }
    if (builder.blockedHosts.length > 0) return;

    const due = hosts.filter(({ recorded, node }) => !isInMaintenance(recorded) || !node?.cordoned);
    for (const { name, recorded } of hosts.filter((entry) => !due.includes(entry)))
      builder.warn(`${name} has been in maintenance since ${recorded?.maintenance?.at}.`);
    // All are cordoned first, so that no pod moves to a host that is about to be drained.
    const cordon = { kind: 'cordon', stays: true, operation: 'maintenance', detail: '' } as const;
    const cordons = due.map((entry) => builder.add({ ...cordon, ...stepTarget(entry, 'goes into maintenance') }));
    for (const entry of due) {
      const target = stepTarget(entry, 'goes into maintenance');
      const drain = builder.add({ ...describeDrain(impacts.get(entry.name)), ...target }, cordons);
      const detail = 'from here on apply and watch leave it alone, and it may be switched off';
      builder.add({ kind: 'begin-maintenance', ...target, detail }, [drain]);
      if (entry.recorded) for (const duty of listSingleDuties(entry.recorded, input.record)) builder.warn(duty);
    }
  });
}

function checkMasters(entry: MatchedHost, hosts: readonly MatchedHost[], input: PlanInput): Problem | undefined {
  const masters = hosts.filter(isMaster);
  if (entry !== masters.findLast(({ recorded }) => !isInMaintenance(recorded))) return undefined;
  const dependence = findDependence(input.record, input.observed, { going: masters.map(({ address }) => address) });
  const names = masters.map(({ name }) => name);
  return dependence && cannotDoWithout(names, dependence);
}

/** It works without the API, because `apply` may have to repair these very hosts to bring that back. */
export function planMaintenanceEnd(input: PlanInput, addresses: readonly string[]): Plan {
  return guardedPlan(input, { skips: [...FILE_GUARDS, ...API_GUARDS] }, (builder, { entries }) => {
    const { api, etcd } = input.observed;
    const uncordons = api !== undefined && !etcd?.members.some(({ store }) => store?.alarms.length);
    for (const entry of entries.filter(({ address }) => addresses.includes(address))) {
      const { address, name, recorded, node, access } = entry;
      if (recorded?.phase !== 'joined' || (!recorded.maintenance && recorded.cordonedFor !== 'maintenance')) {
        builder.warn(`${name} is not in maintenance.`);
        continue;
      }
      const cordon = recorded.removal?.ourCordon ? 'lift our cordon' : 'your own cordon stays';
      const target = stepTarget(entry, 'comes out of maintenance');
      builder.add({ kind: 'end-maintenance', uncordons, ...target, detail: uncordons ? cordon : '' });
      if (!uncordons) {
        const again = muster('node maintenance', address, '--end');
        builder.warn(advice`${name} stays cordoned, because the API takes no writes. Once it does, run: ${again}`);
      } else if (access !== 'logged-in' || !(node?.ready || node?.lacksNetwork)) {
        const why = access === 'logged-in' ? 'its Node is not ready' : describeAccess(entry);
        builder.warn(`${name} is not back: ${why}. From now on, watch may count that as a failure.`);
      }
    }
  });
}
