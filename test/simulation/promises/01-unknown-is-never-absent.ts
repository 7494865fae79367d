import { advises } from '../advice.js';
import type { Host } from '../model/host.js';
import type { PromiseCheck } from '../referee.js';

const DRAINS = ['cordon', 'evict'];
/** The time that the simulation's operators give a host to boot. */
const REBOOT_MS = 120_000;
const REMOVALS = [...DRAINS, 'raise fence', 'remove member', 'mark out of service', 'delete Node', 'wipe'];
const LAST_RESORTS = ['reset', 'etcd recover', 'etcd restore'] as const;

export const unknownIsNeverAbsent: PromiseCheck = {
  number: 1,
  name: 'unknown is never absent',
  check({ site, run, line, listed, operator }, require, { confirmedOff, inMaintenance, toldToReboot }) {
    /** Joined hosts that the file lists in their role, and that the command does not name. */
    let staying: Host[] = [];
    let joinedHosts: Host[] = [];
    let runningPods: string[] = [];
    let didWork = false;

    const works = () =>
      site.hosts.some(
        (host) =>
          host.isReachable &&
          site.cluster?.isServedBy(host) &&
          host.formerId === undefined &&
          listed.has(host.address) &&
          joinedHosts.includes(host),
      );

    return {
      begin() {
        const { name, words, flags } = line;
        const recorded = (host: Host) => site.record.hosts.get(host.address);
        const named = [
          flags.rejoin,
          flags.with,
          flags['accept-new-host-key'],
          /^node re(move|place|build)/.test(name) && words,
        ].flat();
        joinedHosts = site.hosts.filter((host) => host.disk && recorded(host)?.phase === 'joined');
        didWork = works() && !site.record.recovery && !site.record.restore;
        if (['watch', 'reset', 'etcd recover', 'etcd restore'].includes(name)) return;
        staying = joinedHosts.filter(
          (host) => listed.get(host.address) === recorded(host).role && !named.includes(host.address),
        );
        runningPods = site.cluster?.deployment.pods.map(({ uid }) => uid) ?? [];
      },
      plan({ blocked }) {
        const advice = blocked.find(
          ({ code, next }) => code !== 'last-master' && LAST_RESORTS.some((name) => advises(next, name)),
        );
        const isFine =
          didWork && works() && run.hostLostAt === undefined && operator.folder.record.serial >= site.record.serial;
        require(!advice || !isFine, `${advice?.code} suggests a last resort for a cluster that works`);
      },
      save(before, after) {
        for (const host of site.hosts) {
          const isNew = after.hosts.get(host.address)?.failure && !before.hosts.get(host.address)?.failure;
          const isExpected = inMaintenance.has(host) || site.now - toldToReboot.get(host) < REBOOT_MS;
          require(!isNew || !isExpected, `${host.name} is down on purpose, and is taken for dead`);
        }
      },
      change(what, host) {
        const isNamed = line.words.includes(host?.address);
        // One full member would keep the whole cluster from taking writes.
        require(!inMaintenance.has(host) ||
          isNamed ||
          what === 'defragment', `${host?.name} is in maintenance, and yet: ${what}`);
        if (!host?.disk) return;
        const mayDrain = /^node (reboot|maintenance)/.test(line.name) && (isNamed || line.flags.all);
        if (mayDrain && DRAINS.includes(what)) return;
        require(!REMOVALS.includes(what) || !staying.includes(host), `${host.name} is listed, and yet: ${what}`);

        const node = site.cluster?.nodes.get(host.name);
        if (what === 'mark out of service' || what === 'delete pod') {
          const mayRun = node && host.disk.hasKubelet && [host.machineId, host.formerId].includes(node.machineId);
          const isOff = confirmedOff.has(host.machineId) || confirmedOff.has(host.formerId);
          const evicted = site.cluster.deployment.pods.filter((pod) => pod.node === host.name && pod.deletionAt);
          const haveEnded = what === 'delete pod' && evicted.length > 0 && evicted.every(({ wasKilled }) => wasKilled);
          require(!mayRun || isOff || haveEnded, `nobody has said that ${host.name} is off, and yet: ${what}`);
        }
        if (what === 'wipe' && node && joinedHosts.includes(host) && site.cluster.isInService(node)) {
          const pod = site.cluster.deployment.podsOn(host.name).find(({ uid }) => runningPods.includes(uid));
          require(!pod, `${host.name} is wiped while it runs ${pod?.uid}`);
        }
      },
    };
  },
};
