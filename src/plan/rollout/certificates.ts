import { advice, muster, type Text } from '../../model/advice.js';
import { unfinishedRotation } from '../../model/ca-rotation.js';
import type { Certificate } from '../../model/host-facts.js';
import { isInService } from '../../model/record.js';
import type { Plan, StepTarget } from '../../model/step.js';
import { formatDuration } from '../../util/duration.js';
import { formatList } from '../../util/words.js';
import type { Dependencies, PendingStep, PlanBuilder } from '../builder.js';
import { describeAccess, inMaintenance } from '../inventory/explain.js';
import { hasLostData, isMissing } from '../inventory/host-state.js';
import { isMaster, type MatchedHost, matchHosts } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';
import { API_GUARDS, FILE_GUARDS, guardedPlan } from '../safety/gate.js';
import { hasExpired } from '../safety/outage.js';
import { planRolling } from './rolling.js';

export const WARN_MS = 30 * 86_400_000;
export const KUBELET_CREDENTIALS = /\/(kubelet-client-current\.pem|kubelet\.conf)$/;

export function joinedHosts(input: PlanInput): MatchedHost[] {
  return matchHosts(input).entries.filter(({ recorded }) => recorded && isInService(recorded));
}

/** Certificates that are served but are in no file: their server has not restarted since a renewal. */
export function staleServers(files: readonly Certificate[], served: readonly Certificate[]): Certificate[] {
  return served.filter(({ serial }) => !files.some((file) => file.serial === serial));
}

export function describeExpiry(expires: number, now: number): string {
  return expires > now ? `expires in ${formatDuration(expires - now)}` : `expired ${formatDuration(now - expires)} ago`;
}

export function certificateWarnings(input: PlanInput): Text[] {
  const { at } = input.observed;
  const due = joinedHosts(input).flatMap(({ name, facts }) =>
    (facts?.certificates ?? [])
      .filter(({ expires }) => expires - at < WARN_MS)
      .map(({ expires, isCa }) => ({ name, expires, isCa })),
  );
  if (due.length === 0) return [];
  const first = due.reduce((soonest, { expires }) => Math.min(soonest, expires), Infinity);
  const hosts = formatList([...new Set(due.map(({ name }) => name))]);
  const cure = muster(due.some(({ isCa }) => isCa) ? 'certs rotate-ca' : 'certs renew');
  return [advice`Certificates are due on ${hosts}. The first ${describeExpiry(first, at)}. Run: ${cure}`];
}

/** One master at a time. It needs no API, and leaves every CA as it is. */
export function planRenewal(input: PlanInput): Plan {
  // A recovery or a restore cannot finish on expired certificates, so it must not hold up their renewal.
  const anyExpired = joinedHosts(input).some((entry) => hasExpired(entry, input.observed.at));
  const unfinished = anyExpired ? (['unfinished-recovery', 'unfinished-restore'] as const) : [];
  const skips = [...FILE_GUARDS, ...API_GUARDS, ...unfinished] as const;
  const rotation = anyExpired ? undefined : input.record.caRotation;
  return guardedPlan(input, { skips }, (builder, { entries }) => {
    if (!rotation) return addRenewalSteps(input, builder);
    builder.blockCluster(entries.find(isMaster)?.address ?? '', unfinishedRotation(rotation, 'Nothing is renewed'));
  });
}

function addRenewalSteps(input: PlanInput, builder: PlanBuilder): void {
  const { observed } = input;
  // A master whose join was cut short may be a voter, and cannot finish its join on expired certificates.
  const halfJoined = matchHosts(input).entries.filter(
    (entry) => entry.recorded?.phase === 'joining' && isMaster(entry) && hasExpired(entry, input.observed.at),
  );
  const joined = [...joinedHosts(input), ...halfJoined];
  const reachable = joined.filter((entry) => !isMissing(entry));
  for (const { name } of joined.filter(hasLostData))
    builder.warn(`${name} is left out: its Kubernetes files are gone.`);
  for (const entry of joined.filter(({ access }) => access !== 'logged-in')) {
    const message = `The certificates of ${entry.name} could not be read: ${describeAccess(entry)}.`;
    const unread = { code: 'unreachable', message, next: 'When it answers, run this again.' } as const;
    builder.block(entry.address, entry.leftAlone ? inMaintenance(entry, 'Its certificates are not renewed') : unread);
  }

  // A master that is down already goes first: its restart costs nothing, and may give etcd a member back.
  const isServing = ({ address }: MatchedHost): boolean =>
    observed.rollout?.get(address)?.parts.every(({ serving }) => serving) ?? true;
  const masters = reachable.filter(isMaster).sort((a, b) => Number(isServing(a)) - Number(isServing(b)));
  const authorities = masters[0]?.facts?.certificates?.filter(({ isCa }) => isCa) ?? [];
  const expiredCa = authorities.find(({ expires }) => expires < observed.at);
  const [signer] = masters;
  if (signer && expiredCa) {
    const message = `The CA ${expiredCa.name} has expired, and muster replaces a CA only in a cluster that works.`;
    builder.blockCluster(signer.address, {
      code: 'ca-expired',
      message,
      next: "Follow Kubernetes' own guide to rotating a CA by hand.",
    });
  }
  if (!signer || expiredCa) return;

  const target = ({ address, name }: MatchedHost): StepTarget => ({
    host: address,
    name,
    reason: 'certificates',
  });
  const renewKubelet = (entry: MatchedHost, after: Dependencies): PendingStep | undefined => {
    const own = entry.facts?.certificates?.filter(({ name }) => KUBELET_CREDENTIALS.test(name)) ?? [];
    // A kubelet that rotates its own does so long before they are due.
    const due = own.find(({ expires }) => expires - observed.at < WARN_MS);
    if (!due) return undefined;
    return builder.add(
      {
        kind: 'renew-kubelet',
        signer: signer.address,
        ...target(entry),
        detail: `its certificate ${describeExpiry(due.expires, observed.at)}`,
      },
      after,
    );
  };

  const allAnswer = masters.length === joined.filter(isMaster).length;
  planRolling(input, masters, {
    planHost: (entry, after) => {
      const isLast = allAnswer && entry === masters.at(-1);
      const peersExpired = masters.slice(masters.indexOf(entry) + 1).some((peer) => hasExpired(peer, observed.at));
      const body = { kind: 'renew-certificates', isLast, ...(peersExpired && { peersExpired }) } as const;
      // A master's kubelet comes first, because it is what starts the control plane again.
      const before = [after, renewKubelet(entry, after)];
      return builder.add({ ...body, ...target(entry), detail: 'and restart its control plane' }, before);
    },
  });
  // These kubelets' certificates have expired or soon will, so they wait for no other step.
  for (const entry of reachable.filter((each) => !isMaster(each))) renewKubelet(entry, []);

  for (const { name, expires } of authorities.filter((each) => each.expires - observed.at < 365 * 86_400_000)) {
    builder.warn(
      advice`The CA ${name} ${describeExpiry(expires, observed.at)}. To replace it, run: ${muster('certs rotate-ca')}`,
    );
  }
}
