import { advice, muster } from '../../model/advice.js';
import { ENCRYPTION_CONFIG, ENCRYPTION_FLAG, type EncryptionMode, modeOf } from '../../model/encryption.js';
import { apiServerArgument } from '../../model/kubeadm.js';
import type { Problem } from '../../model/problem.js';
import { isForcedOut } from '../../model/record.js';
import type { Blocked } from '../../model/step.js';
import { formatList } from '../../util/words.js';
import type { Dependencies, HostWork, PlanBuilder } from '../builder.js';
import { type Inventory, isMaster, type MatchedHost, stepTarget } from '../inventory/match-hosts.js';
import type { PlanInput } from '../plan-input.js';

const DETAILS = {
  on: { reads: 'give its API server the key, to read with', writes: 'its API server encrypts what it writes' },
  off: { reads: 'its API server stops encrypting, and keeps the key', off: 'take the key away' },
} as const;

/** Turns `encryptSecrets` on or off, from wherever an earlier run has left it. */
export class EncryptionChange {
  private readonly masters: readonly MatchedHost[];
  private readonly isWanted: boolean;

  constructor(
    private readonly input: PlanInput,
    { entries }: Inventory,
  ) {
    this.masters = entries.filter((entry) => isMaster(entry) && entry.recorded && !isForcedOut(entry.recorded));
    this.isWanted = input.desired.settings.encryptSecrets === true;
  }

  get isDue(): boolean {
    const { request, record, observed } = this.input;
    if (request.kind !== 'clusterfile' || !observed.api || hasOwnEncryption(this.input)) return false;
    const seen = this.masters.flatMap(({ access, facts }) => (access === 'logged-in' ? [facts.encryption] : []));
    if (this.isWanted) return record.encryption !== 'complete' || seen.some((each) => modeOf(each) !== 'writes');
    return record.encryption !== undefined || seen.some((each) => each?.config);
  }

  /** `rewritten` are the masters whose manifests the steps in `after` write again. */
  plan(
    builder: PlanBuilder,
    ready: readonly MatchedHost[],
    rewritten: readonly MatchedHost[],
    after: Dependencies,
  ): void {
    const { masters, isWanted } = this;
    const { encryption: state } = this.input.record;
    const [first] = masters;
    const absent = masters.find((entry) => !ready.includes(entry));
    if (absent) return builder.block(absent.address, waitsFor(absent));
    if (!first) return;

    const reason = isWanted ? 'Secrets get encrypted' : 'Secrets get decrypted';
    let last = after;
    const add = (entry: MatchedHost, work: HostWork): void => {
      last = [builder.add({ ...work, ...stepTarget(entry, reason) }, last)];
    };
    const moveTo = (mode: EncryptionMode, detail: string, needs: (entry: MatchedHost) => boolean): void => {
      for (const entry of masters.filter(needs)) add(entry, { kind: 'set-encryption', mode, detail });
    };
    // Until the record says that there is a key, a manifest that is written again has no flag.
    const currentMode = (entry: MatchedHost): EncryptionMode =>
      state === undefined && rewritten.includes(entry) ? 'off' : modeOf(entry.facts?.encryption);

    if (isWanted) {
      moveTo('reads', DETAILS.on.reads, (entry) => currentMode(entry) === 'off');
      add(first, { kind: 'store-encryption', enabled: true, detail: 'so that joins and upgrades use the key' });
      moveTo('writes', DETAILS.on.writes, (entry) => currentMode(entry) !== 'writes');
      add(first, { kind: 'rewrite-secrets', encrypted: true, detail: 'store every Secret encrypted' });
      if (state === 'complete') return;
      return builder.warn(
        advice`etcd's files keep old plain copies of Secrets until they are overwritten. Afterwards drop most of them with: ${muster('etcd defrag')}`,
      );
    }
    if (state !== undefined) {
      moveTo('reads', DETAILS.off.reads, (entry) => currentMode(entry) !== 'reads');
      add(first, { kind: 'rewrite-secrets', encrypted: false, detail: 'store every Secret in the clear' });
      add(first, { kind: 'store-encryption', enabled: false, detail: 'so that joins and upgrades do without the key' });
      builder.warn('The Clusterfile no longer has encryptSecrets: true, so etcd will hold every Secret in the clear.');
    }
    moveTo('off', DETAILS.off.off, ({ facts }) => state !== undefined || facts?.encryption?.config !== undefined);
  }
}

/** A guard: a change of key, or of who manages it, would leave Secrets that no API server can read. */
export function checkEncryption(input: PlanInput, { entries }: Inventory): Blocked[] {
  const { desired, record } = input;
  const masters = entries.filter(
    (entry) => isMaster(entry) && entry.access === 'logged-in' && entry.recorded?.phase === 'joined',
  );
  const [first] = masters;
  if (!first || (!desired.settings.encryptSecrets && !record.encryption)) return [];
  const refuse = (problem: Omit<Problem, 'code'>): Blocked[] => [
    { host: first.address, code: 'encryption-key', ...problem },
  ];

  if (hasOwnEncryption(input)) {
    const message = `The Clusterfile sets ${ENCRYPTION_FLAG}, but the Secrets are encrypted with muster's key.`;
    return refuse({ message, next: 'First apply a Clusterfile with neither that flag nor encryptSecrets.' });
  }
  const foreign = masters.find(({ facts }) => (facts?.encryption?.flag ?? ENCRYPTION_CONFIG) !== ENCRYPTION_CONFIG);
  if (foreign) {
    return refuse({
      message: `The API server on ${foreign.name} uses ${foreign.facts?.encryption?.flag}, and encryptSecrets would replace that.`,
      next: `Take encryptSecrets out. To change over, first decrypt the Secrets, and apply a Clusterfile without ${ENCRYPTION_FLAG}.`,
    });
  }
  const keys = masters.flatMap(({ name, facts }) =>
    facts?.encryption?.config ? { name, ...facts.encryption.config } : [],
  );
  if (new Set(keys.map(({ keyName }) => keyName)).size > 1) {
    return refuse({
      message: `The masters have different keys: ${formatList(keys.map(({ name, keyName }) => `${keyName} on ${name}`))}.`,
      next: `Each Secret in etcd starts with the name of its key. Delete ${ENCRYPTION_CONFIG} where it has another, and apply again.`,
    });
  }
  const allAnswer = entries.every((entry) => !isMaster(entry) || entry.access === 'logged-in' || !entry.wanted);
  return record.encryption && keys.length === 0 && allAnswer ? refuse(KEY_LOST) : [];
}

export const KEY_LOST = {
  message: `The Secrets are encrypted, but no master has the key in ${ENCRYPTION_CONFIG}. An API server that restarts now does not come back.`,
  next: advice`Put that file back on one master, and apply again. Or restore a backup, which has the key, with: ${muster('etcd restore', 'FILE')}`,
};

function hasOwnEncryption({ desired }: PlanInput): boolean {
  return apiServerArgument(desired.kubeadm, ENCRYPTION_FLAG) !== undefined;
}

function waitsFor({ name }: MatchedHost): Problem {
  return {
    code: 'not-fit-for-rollout',
    message: `${name} is joining or leaving. The encryption of Secrets changes only with every master in service.`,
    next: advice`Finish that first, and run: ${muster('apply')}`,
  };
}
