import { isRefused } from '../../../src/model/step.js';
import type { Promised } from '../referee.js';

/** `settle` also requires that every setting of the file has reached every host once `apply` has nothing to do. */
export const refusalIsWhole: Promised = {
  number: 10,
  name: 'every edit gets an answer, and a refusal is whole',
  check({ site, line, listed, operator }, require, { removedBy }) {
    let objection: string | undefined;
    return {
      begin() {
        if (line.name !== 'apply') return;
        const recorded = [...site.record.hosts.values()];
        const members = recorded.filter(({ phase, standsInFor }) => phase === 'joined' && !standsInFor);
        const leaving = members.filter(({ address, role }) => listed.get(address) !== role);
        if (leaving.length * 2 > recorded.length && !line.flags['allow-mass-removal'])
          objection = 'the file has lost most of its hosts';
        const unheardOf = leaving.find(({ address }) => !operator.everListed.has(address));
        if (unheardOf && !line.flags['up-to-date'] && !line.flags['force-remove'])
          objection = `the file is older than ${unheardOf.name}, which a teammate added`;
      },
      plan(plan) {
        if (line.name !== 'watch' && isRefused(plan)) objection ??= 'the plan is refused';
      },
      change(what, host) {
        require(!objection || !host, `${objection}, and yet on ${host?.name}: ${what}`);
        const isStale = what === 'join' && removedBy.has(host.address) && !line.flags.rejoin;
        require(!isStale, `${host?.name}, which a teammate removed, joins again from an old file`);
      },
      save: (before, after) =>
        require(!objection || before.applied === after.applied, `${objection}, and yet it is recorded as applied`),
      editFile: () => require(!objection, `${objection}, and yet the Clusterfile is edited`),
    };
  },
};
