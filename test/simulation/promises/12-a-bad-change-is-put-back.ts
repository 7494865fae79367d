import type { Host } from '../model/host.js';
import { FATAL, isFatal } from '../model/settings.js';
import type { PromiseCheck } from '../referee.js';

const ROLLBACK_MS = 120_000;

/** `converge` also requires that the last good file brings back whatever a killed run has left broken. */
export const aBadChangeIsPutBack: PromiseCheck = {
  number: 12,
  name: 'a change that breaks a host stops there and is put back',
  check({ site, run }, require) {
    let broken: { host: Host; at: number } | undefined;
    const hasFailingJob = site.hosts.some(({ nextFailsAfter }) => nextFailsAfter < Infinity);
    return {
      reconfigure(host, settings) {
        require(!broken || broken.host === host, `${host.name} is changed after ${broken?.host.name} broke`);
        const breaks = host.isMaster ? isFatal(settings) : settings.kubelet === FATAL;
        if (breaks) broken ??= { host, at: site.now };
      },
      change(what, host) {
        if (what !== 'roll back' || host !== broken?.host || run.fault) return;
        require(site.now - broken.at <= ROLLBACK_MS, `${host.name} is left broken for more than two minutes`);
      },
      end() {
        require(!isFatal(site.cluster?.settings), 'the cluster stores a setting that no host survives');
        if (!broken || run.fault || hasFailingJob) return;
        require(!isFatal(broken.host.disk.settings), `${broken.host.name} is left broken`);
      },
    };
  },
};
