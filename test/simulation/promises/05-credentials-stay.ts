import type { HostRecord } from '../../../src/model/record.js';
import type { PromiseCheck } from '../referee.js';

export const credentialsStay: PromiseCheck = {
  number: 5,
  name: 'credentials stay on record',
  check({ site }, require, { forgotten }) {
    return {
      change(what, host) {
        if (what !== 'join') return;
        const recorded = site.record.hosts.get(host.address);
        require(recorded?.machineId === host.machineId, `${host.name} joins before it is on record`);
      },
      save(before, after) {
        for (const { disk, name, address, machineId, formerId, password } of site.hosts) {
          const [was, is] = [before.hosts.get(address), after.hosts.get(address)];
          if (!disk?.cluster || !was || forgotten.has(machineId) || forgotten.has(formerId)) continue;
          const works = (recorded: HostRecord) => recorded.logins.some((login) => login.password === password);
          require(is && (works(is) || !works(was)), `the login of ${name}, which is not wiped, is dropped`);
        }
      },
    };
  },
};
