import type { Observed } from '../../model/observed.js';
import type { Problem } from '../../model/problem.js';

/** Why the cluster's state is unknown, where the evidence shows that the cause is not a broken cluster. */
export function checkUnknownState({ error, errorCause }: Observed): Problem | undefined {
  if (errorCause === 'slow-etcd') return slowEtcd();
  return (
    errorCause && {
      code: 'no-control-plane',
      message: `The connection to the hosts was lost while they were being read, so the cluster's state is unknown.\n${error}`,
      next: "Check this machine's connection, VPN and firewall, and run this again.",
    }
  );
}

export function slowEtcd(): Problem {
  return {
    code: 'no-control-plane',
    message: 'etcd is slow: it runs and has a leader, but served no read in time. Its health is unknown.',
    next: "Look at the masters' load and disks, and run this again. To wait longer for each answer, add: --connect-timeout 15s",
  };
}
