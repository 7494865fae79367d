import { advice, muster } from '../../model/advice.js';
import type { Status } from '../../model/status.js';
import type { Blocked } from '../../model/step.js';
import { formatList } from '../../util/words.js';
import { isMaster, type MatchedHost } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';

export function vipStatus(entries: readonly MatchedHost[], { record }: PlanInput): Status['apiVip'] {
  const address = record.apiVip?.address;
  if (address === undefined) return undefined;
  const holders = entries.filter(({ facts }) => facts?.vip?.address === address && facts.vip.holds);
  return { address, holders: holders.map(({ name }) => name) };
}

export function findVipProblems(entries: readonly MatchedHost[], input: PlanInput): Blocked[] {
  const vip = vipStatus(entries, input);
  const masters = entries.filter((entry) => isMaster(entry) && entry.recorded?.phase === 'joined');
  if (!vip || !masters[0]) return [];
  const stopped = masters
    .filter(({ access, facts }) => access === 'logged-in' && !facts?.vip?.isRunning)
    .map(({ address, name }): Blocked => ({
      host: address,
      name,
      code: 'vip-stopped',
      message: `keepalived does not run on ${name}, so it cannot hold ${vip.address}.`,
      next: advice`Run: ${muster('apply')}`,
    }));
  const whole = { host: masters[0].address, wholeCluster: true } as const;
  if (vip.holders.length > 1) {
    const message = `${formatList(vip.holders)} each hold the apiVip ${vip.address}.`;
    const next =
      'Let VRRP, which is IP protocol 112, pass between the masters. Wipe any that was removed and has returned.';
    return [{ ...whole, code: 'vip-split', message, next }, ...stopped];
  }
  // Without the API no master may hold it, and the cause has been named already.
  if (vip.holders.length === 1 || !input.observed.api) return stopped;
  const nobody = masters.every(({ access }) => access === 'logged-in') ? 'No master' : 'No master that answers';
  const message = `${nobody} holds the apiVip ${vip.address}.`;
  const next = 'On a master, run: journalctl -u muster-vip; /etc/muster/vip/check';
  return [{ ...whole, code: 'vip-not-held', message, next }, ...stopped];
}
