import { isRefused } from '../../../src/model/step.js';
import type { PromiseCheck } from '../referee.js';

/** `converge` also requires that every setting of the file has reached every host once `apply` has nothing to do. */
export const refusalIsWhole: PromiseCheck = {
  number: 10,
  name: 'every edit gets an answer, and a refusal is whole',
  check({ site, line, listed, operator }, require, { removedBy }) {
    let refusal: string | undefined;
    return {
      begin() {
        if (line.name !== 'apply') return;
        const recorded = [...site.record.hosts.values()];
        const members = recorded.filter(({ phase, standsInFor }) => phase === 'joined' && !standsInFor);
        const leaving = members.filter(({ address, role }) => listed.get(address) !== role);
        if (leaving.length * 2 > recorded.length && !line.flags['allow-mass-removal'])
          refusal = 'the file has lost most of its hosts';
        const neverListed = leaving.find(({ address }) => !operator.everListed.has(address));
        if (neverListed && !line.flags['up-to-date'] && !line.flags['force-remove'])
          refusal = `the file is older than ${neverListed.name}, which a teammate added`;
      },
      plan(plan) {
        if (line.name !== 'watch' && isRefused(plan)) refusal ??= 'the plan is refused';
      },
      change(what, host) {
        require(!refusal || !host, `${refusal}, and yet on ${host?.name}: ${what}`);
        const isStale = what === 'join' && removedBy.has(host.address) && !line.flags.rejoin;
        require(!isStale, `${host?.name}, which a teammate removed, joins again from an old file`);
      },
      save: (before, after) =>
        require(!refusal || before.applied === after.applied, `${refusal}, and yet it is recorded as applied`),
      editFile: () => require(!refusal, `${refusal}, and yet the Clusterfile is edited`),
    };
  },
};
