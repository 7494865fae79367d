import { Host } from '../model/host.js';
import type { Promised } from '../referee.js';

export const quorumIsKept: Promised = {
  number: 2,
  name: 'no change costs the quorum',
  check({ site, run }, require) {
    let statesOutage = false;
    let viewedAt = -Infinity;
    // A host that dies after the last check is nobody's fault.
    const isViewStale = () => run.upsetAt >= viewedAt;
    const isServedWithout = (host: Host) =>
      site.cluster.seats.some((seat) => seat.host !== host && site.cluster.isServedBy(seat.host));

    function checkRestart(host: Host, withEtcd: boolean) {
      const { cluster } = site;
      if (statesOutage || isViewStale() || !cluster?.isServedBy(host)) return;
      const running = cluster.voters.filter((seat) => cluster.runs(seat) && !(withEtcd && seat.host === host));
      const staysUp = isServedWithout(host) && running.length * 2 > cluster.voters.length;
      require(staysUp, `the API stops while ${host.name} restarts, and the plan does not say so`);
    }

    return {
      plan: ({ outage }) => void (statesOutage = outage === true),
      viewEtcd: () => void (viewedAt = site.now),
      removeMember(id) {
        const { cluster } = site;
        const seat = cluster.seats.find((each) => each.id === id);
        if (!seat || seat.learner) return;
        require(cluster.voters.length > 1, `${seat.name} is the last master`);
        require(isViewStale() || cluster.survivesWithout(id), `etcd has no quorum without ${seat.name}`);
        const isLastToServe = cluster.isServedBy(seat.host) && !isServedWithout(seat.host);
        require(run.upsetAt !== undefined || !isLastToServe, `${seat.name} is the last master that serves`);
      },
      reconfigure(host, settings) {
        if (settings['kube-apiserver'] !== host.disk?.settings?.['kube-apiserver']) checkRestart(host, false);
      },
      change(what, host) {
        if (what === 'wipe') require(!site.cluster?.seatOf(host), `${host.name} is wiped while it is a member`);
        if (['renew certificates', 'stop etcd', 'restore etcd'].includes(what)) checkRestart(host, true);
      },
    };
  },
};
