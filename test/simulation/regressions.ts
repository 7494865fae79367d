import { type History, muster } from './history.js';

const [apply, watch, wait] = [muster('apply'), muster('watch'), { do: 'wait' } as const];

/** Shrunk histories that once failed, each under what it now shows. */
export const regressions: Record<string, History> = {
  'a listed host that failed over without a spare joins again once it is reinstalled': {
    masters: 2,
    workers: 1,
    failover: { powerOffCommand: 'true' },
    events: [apply, { do: 'cut', host: 3 }, wait, watch, wait, watch, { do: 'reinstall', host: 3 }],
  },
  "a spare's join is finished after the failed host has recovered": {
    masters: 3,
    workers: 1,
    spares: 1,
    version: 'v1.29.9',
    failover: { powerOffCommand: '' },
    events: [
      apply,
      { do: 'cut', host: 4 },
      wait,
      watch,
      wait,
      muster('watch', { what: 'crash', at: 41 }),
      muster('node remove h3 --force'),
    ],
  },
  'etcd is recovered from a master whose join was cut short': {
    masters: 2,
    workers: 0,
    events: [muster('apply', { what: 'reimage', at: 37, host: 1 })],
  },
  'a survivor whose join ended before it had a Node gets one': {
    masters: 1,
    workers: 2,
    events: [
      muster('apply', { what: 'crash', at: 1 }),
      { do: 'unlist', host: 2 },
      apply,
      { do: 'unlist', host: 1 },
      { do: 'list as master', host: 2 },
      { do: 'fail next job', host: 2, after: 5 },
      muster('apply', { what: 'crash', at: 28 }),
      { do: 'off', host: 3 },
      muster('node remove h3 --force', { what: 'off', at: 37, host: 1 }),
    ],
  },
  'a silent etcd is recovered after the loss of a master that voted before its join was recorded': {
    masters: 3,
    workers: 1,
    events: [
      muster('apply', { what: 'crash', at: 14 }),
      muster('apply --force-remove h2', { what: 'crash', at: 44 }),
      { do: 'off', host: 1 },
      wait,
      watch,
      wait,
      muster('watch', { what: 'crash', at: 1 }),
      { do: 'reinstall', host: 2 },
    ],
    deadHostsReturn: true,
  },
  'a removed host that is listed again and reinstalled is given both flags in one command': {
    masters: 4,
    workers: 0,
    events: [
      apply,
      muster('node remove h4 --force', { what: 'crash', at: 19 }),
      { do: 'list as node', host: 4 },
      muster('apply', { what: 'reimage', at: 1, host: 4 }),
    ],
  },
  'a master is taken for dead when the survivor has not finished joining': {
    masters: 1,
    workers: 0,
    events: [apply, { do: 'list as master', host: 2 }, muster('apply', { what: 'off', at: 28, host: 1 })],
  },
  'no worker joins while the only master is half joined and unlisted': {
    masters: 2,
    workers: 2,
    events: [muster('apply', { what: 'crash', at: 21 }), { do: 'off', host: 2 }, { do: 'unlist', host: 1 }, apply],
  },
  'no worker is wiped again and again for a cluster that no master can begin': {
    masters: 1,
    workers: 2,
    events: [
      muster('apply', { what: 'reimage', at: 37, host: 1 }),
      { do: 'off', host: 2 },
      { do: 'off', host: 1 },
      apply,
      muster('advice'),
    ],
  },
  'an older Clusterfile does not take a new password off the record': {
    masters: 3,
    workers: 0,
    failover: { powerOffCommand: 'true' },
    events: [
      apply,
      { do: 'change password', host: 3 },
      { do: 'off', host: 3 },
      { do: 'list as node', host: 1 },
      apply,
      wait,
      watch,
    ],
  },
  'a worker is not wiped for a join as a master that etcd would refuse': {
    masters: 3,
    workers: 2,
    events: [apply, { do: 'reimage', host: 3 }, { do: 'unlist', host: 3 }, { do: 'list as master', host: 5 }],
  },
  'the only master gets its Node back': {
    masters: 1,
    workers: 1,
    events: [apply, { do: 'delete Node', host: 1 }],
  },
  'a recovery needs no confirmation for a dead master that has already left etcd': {
    masters: 3,
    workers: 0,
    events: [apply, { do: 'off', host: 2 }, muster('node remove h2 --force', { what: 'off', at: 43, host: 1 })],
  },
  'a recovery does not wait for a live master that has already left etcd': {
    masters: 3,
    workers: 0,
    events: [
      apply,
      { do: 'unlist', host: 3 },
      muster('apply', { what: 'off', at: 40, host: 1 }),
      { do: 'change password', host: 3 },
    ],
  },
  "a machine that has taken a worker's address gets no balancer": {
    masters: 3,
    workers: 1,
    events: [
      apply,
      { do: 'list as spare', host: 2 },
      { do: 'list as node', host: 3 },
      muster('apply', { what: 'reimage', at: 35, host: 4 }),
    ],
  },
  'a worker that joins while the only master is leaving has that master in its balancer': {
    masters: 3,
    workers: 0,
    events: [
      apply,
      { do: 'list as node', host: 1 },
      { do: 'list as node', host: 2 },
      muster('apply', { what: 'reimage', at: 26, host: 2 }),
      { do: 'reinstall', host: 3 },
    ],
  },
  'a first master that was reinstalled during its init creates the cluster again': {
    masters: 1,
    workers: 0,
    events: [muster('apply', { what: 'crash', at: 7 }), { do: 'reimage', host: 1 }],
  },
  'the only master finishes its join though its Node was deleted': {
    masters: 3,
    workers: 1,
    events: [muster('apply', { what: 'crash', at: 21 }), { do: 'delete Node', host: 1 }],
  },
  'a host whose kubeadm is still running is not forgotten': {
    masters: 3,
    workers: 0,
    events: [
      muster('apply', { what: 'crash', at: 34 }),
      muster('node forget h2 --lift-fence'),
      { do: 'unlist', host: 1 },
      apply,
    ],
  },
  'a half joined host that is listed again loses our cordon': {
    masters: 3,
    workers: 1,
    events: [
      muster('apply', { what: 'lost-reply', at: 40 }),
      { do: 'unlist', host: 4 },
      { do: 'unlist', host: 1 },
      muster('apply', { what: 'crash', at: 23 }),
      { do: 'list as node', host: 4 },
    ],
  },
  'a recovery whose survivor is lost halfway goes on from a master that has returned': {
    masters: 2,
    workers: 0,
    events: [
      apply,
      muster('apply', { what: 'off', at: 1, host: 2 }),
      muster('advice', { what: 'reimage', at: 13, host: 1 }),
    ],
    deadHostsReturn: true,
  },
  "a master whose init was overtaken by another's joins that cluster": {
    masters: 3,
    workers: 1,
    events: [muster('apply', { what: 'crash', at: 14 }), muster('apply --force-remove h1', { what: 'crash', at: 20 })],
  },
  'a cluster whose only master is lost before any other host has finished joining is created again': {
    masters: 1,
    workers: 1,
    events: [muster('apply', { what: 'crash', during: 'join', at: 10 }), { do: 'off', host: 1 }],
  },
  'etcd is recovered after one of two masters was reset by hand': {
    masters: 2,
    workers: 0,
    events: [apply, { do: 'reset by hand', host: 2 }],
  },
  'etcd is recovered after one of two masters was reset by hand and the other has rebooted': {
    masters: 2,
    workers: 0,
    events: [apply, { do: 'reset by hand', host: 2 }, { do: 'off', host: 1 }, { do: 'on', host: 1 }],
  },
  'a setting that a restore has taken back is rolled out again': {
    masters: 3,
    workers: 1,
    events: [
      apply,
      muster('etcd backup'),
      { do: 'set', part: 'kube-scheduler', value: 1 },
      { do: 'set', part: 'kubelet', value: 2 },
      apply,
      muster('etcd restore'),
    ],
  },
  'hosts lose a setting that neither the restored backup nor the file has': {
    masters: 1,
    workers: 1,
    events: [
      apply,
      muster('etcd backup'),
      { do: 'set', part: 'kubelet', value: 2 },
      apply,
      muster('etcd restore'),
      { do: 'revert file' },
    ],
  },
  'a renewal of expired certificates that was killed halfway is advised again': {
    masters: 2,
    workers: 0,
    events: [
      apply,
      { do: 'wait a year' },
      muster('certs renew', { what: 'crash', during: 'renew-certificates', at: 9 }),
    ],
  },
  'status does not call a cluster healthy when the connection is lost before its scheduler is checked': {
    masters: 1,
    workers: 0,
    events: [apply, { do: 'crash scheduler', host: 1 }, muster('status', { what: 'lost-link', at: 7, seconds: 3600 })],
  },
  'a master that was reset by hand does not stop the renewal of expired certificates': {
    masters: 2,
    workers: 1,
    events: [apply, { do: 'reset by hand', host: 1 }, { do: 'wait a year' }],
  },
  'a master that was reset by hand is not reconfigured to bring the API back': {
    masters: 2,
    workers: 1,
    events: [apply, { do: 'set', part: 'kubelet', value: 1 }, { do: 'reset by hand', host: 1 }],
  },
  'a master is not restarted while the job of a killed run is restarting another': {
    masters: 3,
    workers: 0,
    events: [apply, { do: 'retry', command: 'certs renew', fault: { what: 'crash', at: 46 } }],
  },
  'an unfinished restore starts again when its master has lost the restored data': {
    masters: 1,
    workers: 2,
    events: [
      apply,
      muster('etcd backup'),
      muster('etcd restore', { what: 'crash', during: 'restart-kubelet', at: 1 }),
      { do: 'reset by hand', host: 1 },
    ],
  },
  'an unfinished restore does not stop the renewal of expired certificates': {
    masters: 3,
    workers: 1,
    events: [
      apply,
      muster('etcd backup'),
      muster('etcd restore', { what: 'crash', during: 'restart-kubelet', at: 1 }),
      { do: 'wait a year' },
    ],
  },
  'a setting that changed after an interrupted init is rolled out': {
    masters: 3,
    workers: 1,
    events: [muster('apply', { what: 'lost-reply', at: 13 }), { do: 'set', part: 'kubelet', value: 1 }],
  },
  'a killed replacement of a host that the file had made a spare can be run again': {
    masters: 1,
    workers: 2,
    events: [
      apply,
      { do: 'list as spare', host: 3 },
      { do: 'retry', command: 'node replace h3 --with h7', fault: { what: 'crash', during: 'drain', at: 1 } },
    ],
  },
  'a drain that waits for a pod on a dead host finishes once that host is forced out': {
    masters: 1,
    workers: 2,
    events: [apply, { do: 'deploy' }, { do: 'off', host: 2 }, { do: 'list as master', host: 3 }],
  },
  'a plan that cordons every Node can be finished': {
    masters: 1,
    workers: 2,
    events: [
      apply,
      { do: 'deploy' },
      { do: 'unlist', host: 2 },
      { do: 'list as master', host: 3 },
      { do: 'list as node', host: 1 },
    ],
  },
};
