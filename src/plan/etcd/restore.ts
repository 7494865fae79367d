import { advice, muster } from '../../model/advice.js';
import type { BackupHeader } from '../../model/backup.js';
import { encryptionOfBackup } from '../../model/encryption.js';
import { isLoggedIn, type ProbeSuccess } from '../../model/observed.js';
import type { Problem } from '../../model/problem.js';
import { type ClusterRecord, type HostRecord, type Phase, type Restore, withChange } from '../../model/record.js';
import type { Plan, StepTarget } from '../../model/step.js';
import { minorOf } from '../../model/version.js';
import type { Dependencies, PlanBuilder } from '../builder.js';
import { checkBlankSeed } from '../ca-rotation/restore.js';
import { describeAccess } from '../inventory/explain.js';
import { type Inventory, isWorking, type MatchedHost, stepTarget } from '../inventory/match-hosts.js';
import { HookSteps } from '../membership/hooks.js';
import { addPreparationSteps } from '../membership/prepare.js';
import type { Projection } from '../membership/projection.js';
import { currentSoftware, type PlanInput } from '../plan-input.js';
import { candidateOf } from '../preflight/preflight.js';
import { API_GUARDS, FILE_GUARDS, guardedPlan } from '../safety/gate.js';
import { checkExpiry } from '../safety/outage.js';
import { FirewallSteps } from '../setup/firewalls.js';
import { ImageSteps } from '../software/image-steps.js';
import { type RegistryHost, RegistrySteps } from '../software/registry-steps.js';
import { addReconcileSteps, addRejoinSteps } from './after-restore.js';

/** Puts a backup on one master, and then the other masters are wiped and join that one. A second run resumes the first. */
export function planRestore(input: PlanInput, header: BackupHeader, given: Omit<Restore, 'seed'>): Plan {
  const { restore } = input.record;
  if (restore?.backup === given.backup && restore.phase === 'reconciled')
    return guardedPlan(input, { skips: FILE_GUARDS }, (builder) =>
      addRejoinSteps(input, restore.seed, header, builder),
    );
  const skips = [...FILE_GUARDS, 'unfinished-recovery', 'unfinished-restore', ...API_GUARDS] as const;
  return guardedPlan(input, { skips }, (builder, inventory) =>
    addRestoreSteps(input, inventory, builder, header, given),
  );
}

function addRestoreSteps(
  input: PlanInput,
  inventory: Inventory,
  builder: PlanBuilder,
  header: BackupHeader,
  given: Omit<Restore, 'seed'>,
): void {
  const { record, images } = input;
  const masters = inventory.entries.filter(
    ({ recorded, wanted }) => (recorded?.phase === 'tombstone' ? wanted : (recorded ?? wanted))?.role === 'master',
  );
  const seed = chooseSeed(masters, record.restore?.phase === 'reconciled' ? undefined : record.restore?.seed);
  const others = masters.filter((entry) => entry !== seed && entry.recorded && entry.recorded.phase !== 'tombstone');

  const problems = [
    ...[
      checkBackup(input, header),
      seed ? (checkSeed(seed, header, input) ?? checkExpiry(seed, input.observed.at)) : noSeed(masters),
    ].map((problem) => ({
      entry: seed ?? masters[0],
      problem,
    })),
    ...others.map((entry) => ({
      entry,
      problem: entry.access === 'no-login' || entry.access === 'different-machine' ? cannotStop(entry) : undefined,
    })),
  ];
  for (const { entry, problem } of problems) if (problem) builder.block(entry?.address ?? '', problem);
  if (!seed?.facts || !isLoggedIn(seed.probe) || problems.some(({ problem }) => problem)) return;

  const restore = { ...given, seed: seed.address };
  const own = stepTarget({ ...seed, role: 'master' }, `gets the backup of ${header.takenAt}`);
  const nodeAddress = candidateOf(seed, seed.facts, input).nodeAddress ?? seed.address;

  const seedRecord = restoredSeed(record, { ...seed, nodeAddress }, seed.probe);
  const fates = Object.fromEntries(others.map((entry) => [entry.address, phaseAfterRestore(entry)]));
  let last: Dependencies = [];
  const wasRestored = record.restore?.backup === given.backup && record.restore.phase !== 'begun';
  if (!wasRestored || record.restore.seed !== seed.address || !seed.facts.hasEtcdData) {
    const isBlank = seed.facts.kubernetesFiles.length === 0;
    if (isBlank) last = new HookSteps(builder, input).beforeJoin('master', own, last);
    if (images?.current.rootfs)
      last = addImageSteps({ entry: seed, nodeAddress }, own, last, { input, inventory, builder });
    if (isBlank) {
      const join = { reason: own.reason, role: 'master', nodeAddress, version: header.version } as const;
      const firewalls = new FirewallSteps(builder, input, []);
      last = addPreparationSteps({ kind: 'join', entry: seed, join }, own, { builder, input, firewalls }, last);
    }
    const trial = 'and try it, while nothing is stopped';
    const sent = builder.add({ kind: 'restore-upload', restore, nodeAddress, ...own, detail: trial }, last);
    const stops = others
      .filter(({ access }) => access === 'logged-in')
      .map((entry) =>
        builder.add({ kind: 'stop-control-plane', restore, ...stepTarget(entry, 'has the current etcd'), detail: '' }, [
          sent,
        ]),
      );
    const detail = `${seed.facts.hasEtcdData ? 'keep its old data, and ' : ''}restore as a cluster of one`;
    last = [
      builder.add({ kind: 'etcd-restore', restore, nodeAddress, fates, ...own, detail, pointOfNoReturn: true }, [
        sent,
        stops,
      ]),
    ];
    builder.warn(`The API stops for a few minutes, and all that was written after ${header.takenAt} is lost.`);
  }

  const encryption = encryptionOfBackup(header);
  if (encryption !== (input.desired.settings.encryptSecrets ? 'complete' : undefined)) {
    const secrets = { complete: 'encrypted', partial: 'partly encrypted', none: 'not encrypted' }[encryption ?? 'none'];
    builder.warn(
      advice`The backup's Secrets are ${secrets}, and are restored so. To follow the Clusterfile again, afterwards run: ${muster('apply')}`,
    );
  }

  const restored = withChange(record, {
    fields: { encryption },
    put: [seedRecord, ...withPhasesAfterRestore(record, fates)],
  });
  builder.continueAfter(last);
  const reconciled = addReconcileSteps({ ...input, record: restored }, header, own, builder);
  addRejoinSteps(reconciled, seed.address, header, builder);
}

/** The other masters will be wiped, so the registry must be on the seed or on a worker. A bare seed gets the rootfs image. */
function addImageSteps(
  seed: RegistryHost,
  target: StepTarget,
  after: Dependencies,
  { input, inventory, builder }: Pick<Projection, 'input' | 'inventory' | 'builder'>,
): Dependencies {
  const steps = new ImageSteps(builder, input.images?.current);
  const isBare = !seed.entry.facts?.joinFacts?.kubeadm;
  const upload = { checks: isBare, after };
  const staying = inventory.entries
    .filter(isWorking)
    .filter((entry) => (entry === seed.entry ? !isBare : entry.role === 'node'));
  const registry = new RegistrySteps(builder, input, staying, steps);
  registry.serve({
    joining: staying.some((entry) => entry === seed.entry) ? [] : [{ ...seed, prepare: () => upload }],
  });
  return isBare ? [steps.install(target, true, [steps.upload(target, upload), registry.serving])] : after;
}

/** The record of the master that gets the backup. It may be a machine that the record has never seen. */
export function restoredSeed(
  { hosts, identity }: ClusterRecord,
  { address, name, nodeAddress }: Pick<HostRecord, 'address' | 'name' | 'nodeAddress'>,
  { login, hostKey, facts }: ProbeSuccess,
): HostRecord {
  const known = hosts.get(address);
  // A removal that had begun is off. Without its record, the restore lifts its cordon.
  const cancelled = known?.maintenance
    ? ({ cordonedFor: 'maintenance' } as const)
    : { removal: undefined, cordonedFor: undefined };
  return {
    ...known,
    ...(known?.phase !== 'joined' && known?.removal && cancelled),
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
export function withPhasesAfterRestore({ hosts }: ClusterRecord, fates: Readonly<Record<string, Phase>>): HostRecord[] {
  return Object.entries(fates).flatMap(([address, phase]): HostRecord[] => {
    const host = hosts.get(address);
    return host ? [{ ...host, phase, grounds: phase === 'forcing' ? 'off' : undefined }] : [];
  });
}

/** One that still has its data is best, since that is where the old data is kept. */
function chooseSeed(masters: readonly MatchedHost[], begun: string | undefined): MatchedHost | undefined {
  const isBlank = ({ facts }: MatchedHost): boolean => facts?.kubernetesFiles.length === 0;
  const isMember = ({ access, recorded }: MatchedHost): boolean => access === 'logged-in' && recorded !== undefined;
  const usable = masters.filter(
    (entry) =>
      entry.wanted &&
      (isMember(entry) || (['logged-in', 'reinstall-accepted'].includes(entry.access) && isBlank(entry))),
  );
  return usable.find(({ address }) => address === begun) ?? usable.find((entry) => !isBlank(entry)) ?? usable[0];
}

function phaseAfterRestore({ access }: MatchedHost): Phase {
  if (access === 'logged-in') return 'wiping';
  return access === 'reinstall-accepted' ? 'tombstone' : 'forcing';
}

function checkBackup({ record }: PlanInput, header: BackupHeader): Problem | undefined {
  if (record.identity?.externalEtcd)
    return { code: 'external-etcd', message: "This cluster's etcd is external.", next: 'Restore it where it runs.' };
  if (header.ca === record.identity?.ca) return undefined;
  const message = `This is a backup of another cluster: ${header.cluster}, taken at ${header.takenAt}, has another CA. Nothing was stopped.`;
  return { code: 'other-cluster', message, next: 'Use a backup of this cluster.' };
}

function checkSeed({ name, facts }: MatchedHost, header: BackupHeader, input: PlanInput): Problem | undefined {
  const { record } = input;
  const formerCa = facts?.ca === undefined ? checkBlankSeed(name, record, header) : undefined;
  if (formerCa) return formerCa;
  const source = currentSoftware(input);
  const brought = source.kind === 'prepared' ? undefined : source.version;
  const version = facts?.apiServer?.version ?? facts?.joinFacts?.kubeadm ?? brought;
  if (version === undefined)
    return { code: 'not-prepared', message: `${name} has no kubeadm.`, next: `Install that of ${header.version}.` };
  if ([version, record.identity?.version ?? version].every((each) => minorOf(each) === minorOf(header.version)))
    return undefined;
  const message = `The backup is of Kubernetes ${header.version}, the cluster was last at ${record.identity?.version}, and ${name} has ${version}.`;
  return { code: 'version', message, next: 'A backup is restored only onto the minor version that it was taken from.' };
}

function noSeed(masters: readonly MatchedHost[]): Problem {
  const message = [
    'No listed master can take the backup.',
    ...masters.map(
      (entry) => `${entry.name}: ${entry.access === 'logged-in' ? 'it is not blank' : describeAccess(entry)}`,
    ),
  ];
  return {
    code: 'no-master',
    message: message.join('\n'),
    next: 'List a blank master. For one that was reinstalled, add --accept-new-host-key HOST.',
  };
}

/** An old member that runs on would be a second cluster with the same CA. */
function cannotStop(entry: MatchedHost): Problem {
  return {
    code: 'cannot-stop',
    message: `The etcd on ${entry.name} cannot be stopped: ${describeAccess(entry)}.`,
    next: `Restore SSH to it, or switch it off. If it was reinstalled, add --accept-new-host-key ${entry.address}`,
  };
}
