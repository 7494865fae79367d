import { Host } from '../model/host.js';
import type { PromiseCheck } from '../referee.js';

export const quorumIsKept: PromiseCheck = {
  number: 2,
  name: 'no change costs the quorum',
  check({ site, run }, require, { inMaintenance }) {
    let statesOutage = false;
    let observedAt = -Infinity;
    // A host that dies after the last check is nobody's fault.
    const isObservationStale = () => run.hostLostAt >= observedAt;
    const isServedWithout = (host: Host) =>
      site.cluster.members.some((member) => member.host !== host && site.cluster.isServedBy(member.host));

    function checkRestart(host: Host, withEtcd: boolean) {
      const { cluster } = site;
      if (statesOutage || isObservationStale() || !cluster?.isServedBy(host)) return;
      const running = cluster.voters.filter((member) => cluster.runs(member) && !(withEtcd && member.host === host));
      const staysUp = isServedWithout(host) && running.length * 2 > cluster.voters.length;
      require(staysUp, `the API stops while ${host.name} restarts, and the plan does not say so`);
    }

    return {
      plan: ({ outage }) => void (statesOutage = outage === true),
      observeEtcd: () => void (observedAt = site.now),
      event(event) {
        if (event.event !== 'step-finished' || event.kind !== 'begin-maintenance' || event.outcome !== 'done') return;
        const { voters, runs } = site.cluster;
        const left = voters.filter((member) => runs(member) && !inMaintenance.has(member.host));
        const holds = left.length * 2 > voters.length || !site.at(event.host).isMaster || isObservationStale();
        require(holds, `etcd has no quorum once the hosts in maintenance are off, with ${event.name}`);
      },
      removeMember(id) {
        const { cluster } = site;
        const member = cluster.members.find((each) => each.id === id);
        if (!member || member.learner) return;
        require(cluster.voters.length > 1, `${member.name} is the last master`);
        require(isObservationStale() || cluster.survivesWithout(id), `etcd has no quorum without ${member.name}`);
        const isLastToServe = cluster.isServedBy(member.host) && !isServedWithout(member.host);
        require(run.hostLostAt !== undefined || !isLastToServe, `${member.name} is the last master that serves`);
      },
      reconfigure(host, settings) {
        if (settings['kube-apiserver'] !== host.disk?.settings?.['kube-apiserver']) checkRestart(host, false);
      },
      change(what, host) {
        if (what === 'wipe') require(!site.cluster?.memberOf(host), `${host.name} is wiped while it is a member`);
        if (['renew certificates', 'stop etcd', 'restore etcd', 'defragment', 'reboot'].includes(what))
          checkRestart(host, true);
        if (what === 'defragment' && !statesOutage && !isObservationStale()) {
          const { voters, runs } = site.cluster;
          const others = voters.filter((member) => member.host !== host && runs(member));
          require(others.length * 2 > voters.length, `etcd has no quorum while ${host.name} is defragmented`);
        }
      },
    };
  },
};
