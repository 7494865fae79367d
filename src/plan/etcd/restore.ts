import type { BackupHeader } from '../../model/backup.js';
import { systemImages } from '../../model/image.js';
import { type Answer, answered } from '../../model/observed.js';
import type { Problem } from '../../model/problem.js';
import { type ClusterRecord, type HostRecord, type Phase, type Restore, withChange } from '../../model/record.js';
import type { Plan, Subject } from '../../model/step.js';
import { minorOf } from '../../model/version.js';
import { list } from '../../util/words.js';
import type { After, Draft } from '../builder.js';
import { evidenceOf } from '../inventory/explain.js';
import type { Entry, Roll } from '../inventory/match-hosts.js';
import type { Situation } from '../plan-input.js';
import { candidateOf } from '../preflight/preflight.js';
import { FILE_GUARDS, guardedPlan } from '../safety/gate.js';
import { addReconcileSteps, addRejoinSteps } from './after-restore.js';

/** Puts a backup on one master, and then the other masters join that one anew. A second run goes on where the first ended. */
export function planRestore(situation: Situation, header: BackupHeader, given: Omit<Restore, 'seed'>): Plan {
  const { restore } = situation.record;
  if (restore?.backup === given.backup && restore.phase === 'reconciled')
    return guardedPlan(situation, { skips: FILE_GUARDS }, (draft) => addRejoinSteps(situation, restore.seed, draft));
  const skips = [...FILE_GUARDS, 'unfinished-recovery', 'unfinished-restore', 'control-plane'] as const;
  return guardedPlan(situation, { skips }, (draft, roll) => addRestoreSteps(situation, roll, draft, header, given));
}

function addRestoreSteps(
  situation: Situation,
  roll: Roll,
  draft: Draft,
  header: BackupHeader,
  given: Omit<Restore, 'seed'>,
): void {
  const { record, images } = situation;
  const masters = roll.entries.filter(
    ({ recorded, wanted }) => (recorded?.phase === 'tombstone' ? wanted : (recorded ?? wanted))?.role === 'master',
  );
  const seed = chooseSeed(masters, record.restore?.phase === 'reconciled' ? undefined : record.restore?.seed);
  const others = masters.filter((entry) => entry !== seed && entry.recorded && entry.recorded.phase !== 'tombstone');

  const problems = [
    ...[checkBackup(situation, header), seed ? checkSeed(seed, header, situation) : noSeed(masters)].map((problem) => ({
      entry: seed ?? masters[0],
      problem,
    })),
    ...others.map((entry) => ({
      entry,
      problem: entry.presence === 'alive' || entry.presence === 'stranger' ? cannotStop(entry) : undefined,
    })),
  ];
  for (const { entry, problem } of problems) if (problem) draft.block(entry?.address ?? '', problem);
  if (!seed?.facts || !answered(seed.sighting) || problems.some(({ problem }) => problem)) return;

  const restore = { ...given, seed: seed.address };
  const subject = ({ address, name }: Entry, reason: string): Subject => ({
    host: address,
    name,
    reason: `master, ${reason}`,
  });
  const own = subject(seed, `gets the backup of ${header.takenAt}`);
  const nodeAddress = candidateOf(seed, seed.facts, situation).nodeAddress ?? seed.address;

  const seedRecord = restoredSeed(record, { ...seed, nodeAddress }, seed.sighting);
  const fates = Object.fromEntries(others.map((entry) => [entry.address, fateOf(entry)]));
  let last: After = [];
  let registry = record.registry;
  if (record.restore?.backup !== given.backup || record.restore.phase === 'begun') {
    if (images?.current.rootfs && !seed.facts.fitness?.kubeadm) {
      const system = systemImages(images.current);
      last = [draft.add({ kind: 'upload', images: system, checks: true, ...own, detail: list(system) })];
      last = [
        draft.add(
          {
            kind: 'registry',
            images: system,
            applications: images.current.applications,
            nodeAddress,
            ...own,
            detail: '',
          },
          last,
        ),
      ];
      registry = { domain: '', ...registry, address: seed.address, target: nodeAddress };
      last = [draft.add({ kind: 'install', images: system, runsHooks: true, ...own, detail: '' }, last)];
    }
    const sent = draft.add({ kind: 'restore-upload', restore, ...own, detail: '' }, last);
    const stops = others
      .filter(({ presence }) => presence === 'here')
      .map((entry) =>
        draft.add({ kind: 'stop-control-plane', restore, ...subject(entry, 'has the etcd of today'), detail: '' }, [
          sent,
        ]),
      );
    const detail = `${seed.facts.hasEtcdData ? 'keep its old data, and ' : ''}restore as a cluster of one`;
    last = [
      draft.add({ kind: 'etcd-restore', restore, nodeAddress, fates, ...own, detail, pointOfNoReturn: true }, [
        sent,
        stops,
      ]),
    ];
    draft.warn(`The API stops for a few minutes, and all that was written after ${header.takenAt} is lost.`);
  }

  const restored = withChange(record, { fields: { registry }, put: [seedRecord, ...withFates(record, fates)] });
  draft.continueAfter(last);
  const reconciled = addReconcileSteps({ ...situation, record: restored }, header, own, draft);
  addRejoinSteps(reconciled, seed.address, draft);
}

/** The record of the master that gets the backup. It may be a machine that the record has never seen. */
export function restoredSeed(
  { hosts, identity }: ClusterRecord,
  { address, name, nodeAddress }: Pick<HostRecord, 'address' | 'name' | 'nodeAddress'>,
  { login, hostKey, facts }: Answer,
): HostRecord {
  return {
    ...hosts.get(address),
    ...{ address, name, nodeAddress, role: 'master', phase: 'joined', ca: identity?.ca },
    ...{
      logins: [login],
      hostKey,
      machineId: facts.machineId,
      peerUrls: undefined,
      grounds: undefined,
      wipeBegun: undefined,
    },
  };
}

/** The records of the other masters, once the backup is in place. */
export function withFates({ hosts }: ClusterRecord, fates: Readonly<Record<string, Phase>>): HostRecord[] {
  return Object.entries(fates).flatMap(([address, phase]): HostRecord[] => {
    const host = hosts.get(address);
    return host ? [{ ...host, phase, grounds: phase === 'forcing' ? 'off' : undefined }] : [];
  });
}

/** One that still has its data is best, since that is where the old data is kept. */
function chooseSeed(masters: readonly Entry[], begun: string | undefined): Entry | undefined {
  const isBlank = ({ facts }: Entry): boolean => facts?.traces.length === 0;
  const isMember = ({ presence, recorded }: Entry): boolean => presence === 'here' && recorded !== undefined;
  const usable = masters.filter(
    (entry) => entry.wanted && (isMember(entry) || (['here', 'replaced'].includes(entry.presence) && isBlank(entry))),
  );
  return usable.find(({ address }) => address === begun) ?? usable.find((entry) => !isBlank(entry)) ?? usable[0];
}

function fateOf({ presence }: Entry): Phase {
  if (presence === 'here') return 'wiping';
  return presence === 'replaced' ? 'tombstone' : 'forcing';
}

function checkBackup({ record }: Situation, header: BackupHeader): Problem | undefined {
  if (record.identity?.externalEtcd)
    return { code: 'external-etcd', message: "This cluster's etcd is external.", next: 'Restore it where it runs.' };
  if (header.ca === record.identity?.ca) return undefined;
  const message = `This is a backup of another cluster: ${header.cluster}, taken at ${header.takenAt}, has another CA. Nothing was stopped.`;
  return { code: 'other-cluster', message, next: 'Use a backup of this cluster.' };
}

function checkSeed({ name, facts }: Entry, header: BackupHeader, { images, record }: Situation): Problem | undefined {
  const version = facts?.apiServer?.version ?? facts?.fitness?.kubeadm ?? images?.current.rootfs?.version;
  if (version === undefined)
    return { code: 'not-prepared', message: `${name} has no kubeadm.`, next: `Install that of ${header.version}.` };
  if ([version, record.identity?.version ?? version].every((each) => minorOf(each) === minorOf(header.version)))
    return undefined;
  const message = `The backup is of Kubernetes ${header.version}, the cluster was last at ${record.identity?.version}, and ${name} has ${version}.`;
  return { code: 'version', message, next: 'A backup is restored only onto the minor version that it was taken from.' };
}

function noSeed(masters: readonly Entry[]): Problem {
  const message = [
    'No listed master can take the backup.',
    ...masters.map((entry) => `${entry.name}: ${entry.presence === 'here' ? 'it is not blank' : evidenceOf(entry)}`),
  ];
  return {
    code: 'no-master',
    message: message.join('\n'),
    next: 'List a blank master. For one that was reinstalled, add --accept-new-host-key HOST.',
  };
}

/** An old member that runs on would be a second cluster with the same CA. */
function cannotStop(entry: Entry): Problem {
  return {
    code: 'cannot-stop',
    message: `The etcd on ${entry.name} cannot be stopped: ${evidenceOf(entry)}.`,
    next: `Restore SSH to it, or switch it off. If it was reinstalled, add --accept-new-host-key ${entry.address}`,
  };
}
