import { filesTaken } from '../model/jobs.js';
import type { PromiseCheck } from '../referee.js';

const ON_MEMBERS = [
  'update balancer',
  'reconfigure',
  'renew certificates',
  'restart kubelet',
  'stop etcd',
  'repair',
  'run command',
  'reboot',
  'set name',
];

export const onlyOursIsDeleted: PromiseCheck = {
  number: 6,
  name: "only what is this cluster's is deleted",
  check({ site }, require, { joined }) {
    return {
      wipe(host, scope) {
        require(joined.has(host.machineId), `${host.name} is wiped, and is not the machine that joined`);
        const [taken] = filesTaken(host, scope);
        require(!taken, `the wipe of ${host.name} takes the operator's ${taken}`);
      },
      change(what, host) {
        if (!ON_MEMBERS.includes(what)) return;
        const isRecorded = site.record.hosts.get(host.address)?.machineId === host.machineId;
        require(isRecorded, `${host.name} is not the recorded machine, and yet: ${what}`);
      },
    };
  },
};
