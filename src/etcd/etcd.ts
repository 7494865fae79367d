import { advice, muster } from '../model/advice.js';
import { majorityOf } from '../model/majority.js';
import type { ListedMember, Member, MemberStore, ObservedEtcd } from '../model/observed.js';
import { messageOf, OperatorError } from '../model/problem.js';
import type { Shell, ShellOpener } from '../model/shell.js';
import { readCredentials } from '../ssh/tunnel/credentials.js';
import { HttpTimeout, TunnelledHttps } from '../ssh/tunnel/https.js';
import { isPermanentNoRoute, type Master, MasterFailover, type Masters } from '../ssh/tunnel/master-failover.js';
import { formatEndpoint, loopbackFor } from '../util/address.js';
import { type Clock, retryUntilDeadline } from '../util/clock.js';
import { decodeSnapshot } from './snapshot.js';

/** The gateway leaves out every field that is empty, false or zero. */
interface GatewayMember {
  readonly ID: string;
  readonly name?: string;
  readonly peerURLs?: readonly string[];
  readonly clientURLs?: readonly string[];
  readonly isLearner?: boolean;
}

/** The way to every member through one master. `local` is the URL of that master's own. */
type Gateway = TunnelledHttps & { readonly local: string; readonly readMs: number };

const CLIENT_FILES = ['pki/etcd/ca.crt', 'pki/etcd/healthcheck-client.crt', 'pki/etcd/healthcheck-client.key'] as const;
const CLIENT_PORT = 2379;
const KEYS_PER_PAGE = 25;
const PAGE_MS = 60_000;
const WRITE_MS = 10_000;
/** A read may take this many times as long as the master took to print a few files, up to a limit. */
const [SLOW_HOST_FACTOR, SLOW_HOST_MS] = [5, 30_000];
const STALL_MS = 10_000;
export const DEFRAGMENT_MS = 300_000;
/** An election takes a second or two, and looks like a lost quorum while it lasts. */
const ELECTION_MS = 6000;

/** The cluster's own etcd, through its JSON gateway. */
export class Etcd {
  private readonly withQuorum: MasterFailover<Gateway>;
  private readonly anyMember: MasterFailover<Gateway>;
  /** Where the members probably are, for the first observation to ask them while it lists them. */
  private expected: readonly string[] = [];
  private hasOpened = false;

  constructor(
    shells: ShellOpener,
    private readonly masters: Masters,
    private readonly clock: Clock,
    private readonly readMs: number,
  ) {
    // The member list and the status answer without quorum too. Only a linearizable read proves it.
    this.withQuorum = new MasterFailover('etcd', shells, masters, (shell, master) =>
      this.open(shell, master, this.read),
    );
    this.anyMember = new MasterFailover('etcd', shells, masters, (shell, master) =>
      this.open(shell, master, this.status),
    );
  }

  /** The member with the ID `unprobed` is not waited for, and shows as down. */
  observe(unprobed?: string): Promise<ObservedEtcd> {
    const fallback = (): Promise<ObservedEtcd> =>
      this.anyMember.through((https) => this.probeMembers(https, false, unprobed));
    const options = { timeoutMs: ELECTION_MS, pauseMs: 500, isPermanent: isPermanentNoRoute, fallback };
    return retryUntilDeadline(this.clock, options, () =>
      this.withQuorum.through((https) => this.probeMembers(https, true, unprobed)),
    );
  }

  /** Quicker than `observe`, because it does not probe the members. */
  async members(): Promise<ListedMember[]> {
    return this.withQuorum.through(async (https) => {
      await this.read(https, https.local);
      return (await this.list(https)).map(toMember);
    });
  }

  /** The call can fail after the member was removed, so the caller must list the members afterwards. */
  async removeMember(id: string): Promise<void> {
    await this.withQuorum.through((https) =>
      call(https, https.local, 'cluster/member/remove', { ID: toDecimal(id) }, WRITE_MS),
    );
  }

  async updateMember(id: string, peerURLs: readonly string[]): Promise<void> {
    await this.withQuorum.through((https) =>
      call(https, https.local, 'cluster/member/update', { ID: toDecimal(id), peerURLs }, WRITE_MS),
    );
  }

  async moveLeader(from: string, to: string): Promise<void> {
    await this.withQuorum.through(async (https) => {
      const url = await this.clientUrl(https, from);
      await call(https, url, 'maintenance/transfer-leadership', { targetID: toDecimal(to) }, WRITE_MS);
    });
  }

  async snapshot(): Promise<AsyncIterable<Uint8Array>> {
    const request = { method: 'POST', body: {}, timeoutMs: 900_000, idleMs: STALL_MS };
    return decodeSnapshot(
      await this.withQuorum.through((https) =>
        https.stream({ ...request, url: `${https.local}/v3/maintenance/snapshot` }),
      ),
    );
  }

  /** The keys under a prefix that ends in `/`, whose values match. It reads a few at a time, since one may have 1.5 MB. */
  async findKeys(prefix: string, matches: (value: string) => boolean): Promise<string[]> {
    const found: string[] = [];
    const end = btoa(prefix.replace(/\/$/, '0'));
    for (let from: string | undefined = prefix; from !== undefined;) {
      const request = { key: btoa(from), range_end: end, limit: KEYS_PER_PAGE };
      const page = await this.withQuorum.through((https) => call(https, https.local, 'kv/range', request, PAGE_MS));
      const { kvs = [], more } = page as { kvs?: { key: string; value?: string }[]; more?: boolean };
      found.push(...kvs.filter(({ value = '' }) => matches(atob(value))).map(({ key }) => atob(key)));
      from = more ? `${atob(kvs.at(-1)?.key ?? '')}\0` : undefined;
    }
    return found;
  }

  /** Drops the history before the current revision. Only a defragmentation then frees its space. */
  async compact(): Promise<void> {
    await this.withQuorum.through(async (https) => {
      const { revision } = (await this.status(https, https.local)).header;
      await call(https, https.local, 'kv/compaction', { revision, physical: true }, DEFRAGMENT_MS).catch(
        (error: unknown) => {
          if (!messageOf(error).includes('has been compacted')) throw error;
        },
      );
    });
  }

  /** The member serves nothing meanwhile. */
  async defragment(id: string): Promise<void> {
    await this.withQuorum.through(async (https) =>
      call(https, await this.clientUrl(https, id), 'maintenance/defragment', {}, DEFRAGMENT_MS),
    );
  }

  async clearNoSpace(id: string): Promise<void> {
    const request = { action: 'DEACTIVATE', memberID: toDecimal(id), alarm: 'NOSPACE' };
    await this.withQuorum.through((https) => call(https, https.local, 'maintenance/alarm', request, WRITE_MS));
  }

  /** A failure is left for the first request to find. */
  preconnect(): void {
    this.expected = this.masters().flatMap((tier) => tier.map(({ nodeAddress }) => nodeAddress));
    this.withQuorum.through(() => Promise.resolve()).catch(() => undefined);
  }

  reroute(): void {
    this.withQuorum.reset();
  }

  private async open(shell: Shell, master: Master, check: Etcd['read']): Promise<Gateway> {
    const asked = this.clock.now();
    const identity = readCredentials(shell, master, CLIENT_FILES).then(([ca = '', cert = '', key = '']) => ({
      ca,
      cert,
      key,
    }));
    const agent = new TunnelledHttps(shell, identity);
    const loopback = loopbackFor(master.nodeAddress);
    if (!this.hasOpened && this.expected.length > 0) {
      // As many as `probeMembers` uses at once.
      agent.preconnect(loopback, CLIENT_PORT, 3);
      for (const address of this.expected) agent.preconnect(address, CLIENT_PORT, 2);
    }
    this.hasOpened = true;
    await identity;
    const readMs = Math.max(this.readMs, Math.min(SLOW_HOST_FACTOR * (this.clock.now() - asked), SLOW_HOST_MS));
    const https = Object.assign(agent, { local: urlOf(loopback), readMs });
    await check(https, https.local);
    return https;
  }

  private async probeMembers(https: Gateway, needsQuorum: boolean, unprobed?: string): Promise<ObservedEtcd> {
    const early = new Map(this.expected.map(urlOf).map((url) => [url, this.ask(https, url)]));
    this.expected = [];
    const [listed, local] = await Promise.all([
      this.list(https),
      this.status(https, https.local),
      needsQuorum && this.read(https, https.local),
    ]);
    const probes = listed.map(async (member): Promise<Member> => {
      const urls = toHex(member.ID) === unprobed ? [] : (member.clientURLs ?? []);
      const health = await judge(
        member,
        urls.map((url) => early.get(url) ?? this.ask(https, url)),
      );
      return { ...toMember(member), leader: local.leader === member.ID, ...health };
    });
    // localeCompare would first load its collation tables.
    const members = (await Promise.all(probes)).sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name));
    const voters = members.filter(({ learner, id }) => !learner && id !== unprobed);
    if (voters.every(({ healthy }) => healthy) && voters.length > 0) return { quorum: true, members };

    // A failed probe counts only if the tunnel still works. If the tunnel is gone, this call throws.
    const { leader } = await this.status(https, https.local);
    return decideQuorum(members, { hasRead: needsQuorum, hasLeader: leader !== undefined, unprobed });
  }

  private ask(https: Gateway, url: string): Answers {
    const answers = { status: this.status(https, url), read: this.read(https, url) };
    // Nobody waits for them if no member turns out to be there.
    void Promise.allSettled([answers.status, answers.read]);
    return answers;
  }

  private async clientUrl(https: Gateway, id: string): Promise<string> {
    const [url] = (await this.list(https)).find(({ ID }) => toHex(ID) === id)?.clientURLs ?? [];
    if (url === undefined) throw new Error(`etcd has no member ${id} that has started.`);
    return url;
  }

  private async list(https: Gateway): Promise<readonly GatewayMember[]> {
    return ((await call(https, https.local, 'cluster/member/list', {}, https.readMs)) as { members: GatewayMember[] })
      .members;
  }

  private readonly status = (https: Gateway, url: string): Promise<Status> =>
    call(https, url, 'maintenance/status', {}, https.readMs) as Promise<Status>;

  private readonly read = (https: Gateway, url: string): Promise<unknown> =>
    call(https, url, 'kv/range', { key: btoa('health') }, https.readMs);
}

interface Status {
  readonly header: { readonly member_id: string; readonly revision?: string };
  readonly leader?: string;
  readonly version: string;
  readonly dbSize?: string;
  readonly dbSizeInUse?: string;
  readonly raftIndex?: string;
  readonly raftAppliedIndex?: string;
  /** Such as `memberID:1234 alarm:NOSPACE `. */
  readonly errors?: readonly string[];
}

interface Answers {
  readonly status: Promise<Status>;
  readonly read: Promise<unknown>;
}

type Health = Pick<Member, 'version' | 'store' | 'answers' | 'healthy' | 'unknown'>;

const UNKNOWN = { unknown: true } as const;

/** From the answers at each of the member's URLs. */
async function judge({ ID, isLearner }: GatewayMember, answers: readonly Answers[]): Promise<Health> {
  const [status, read] = await Promise.allSettled([
    Promise.any(answers.map(({ status }) => status)),
    Promise.any(answers.map(({ read }) => read)),
  ]);
  if (status.status === 'rejected') return { answers: false, healthy: false, ...(wasSlow(status) && UNKNOWN) };
  // A different etcd may be listening at the member's old address.
  if (status.value.header.member_id !== ID) return { answers: false, healthy: false };
  const { version, leader } = status.value;
  // A member that is cut off from the others knows of no leader.
  const isSlow = read.status === 'rejected' && wasSlow(read) && leader !== undefined && !isLearner;
  return {
    version,
    store: toStore(status.value),
    answers: true,
    healthy: read.status === 'fulfilled',
    ...(isSlow && UNKNOWN),
  };
}

/**
 * Whether a probe connected and then timed out. With a long `--connect-timeout`, etcd's own time limit ends it first.
 */
function wasSlow({ reason }: PromiseRejectedResult): boolean {
  return ((reason as AggregateError).errors as unknown[]).some((error) =>
    error instanceof HttpTimeout ? error.wasConnected : messageOf(error).includes('request timed out'),
  );
}

/**
 * Decides on quorum when not every voter passed its probe. Of A, B and C, suppose that only A passed. A's read needed a
 * majority, so there is quorum, and B and C are unknown rather than down. If no read succeeded at all, there is none.
 */
function decideQuorum(
  members: readonly Member[],
  { hasRead, hasLeader, unprobed }: { hasRead: boolean; hasLeader: boolean; unprobed?: string },
): ObservedEtcd {
  const voters = members.filter(({ learner }) => !learner);
  const isMajority = (test: (member: Member) => boolean | undefined): boolean =>
    voters.filter(test).length >= majorityOf(voters.length);
  if (!hasRead && !members.some(({ healthy }) => healthy)) {
    const isSlow = hasLeader && isMajority(({ unknown, id }) => unknown ?? id === unprobed);
    return { quorum: false, members, ...(isSlow && { slow: true }) };
  }
  if (isMajority(({ healthy, id }) => healthy || id === unprobed)) return { quorum: true, members };
  // A read succeeded, which takes a majority of the voters. So some probes failed wrongly, and we cannot tell which.
  return {
    quorum: true,
    members: members.map((each) => (each.healthy || each.learner ? each : { ...each, ...UNKNOWN })),
  };
}

async function call(https: Gateway, base: string, path: string, body: object, timeoutMs: number): Promise<unknown> {
  const response = await https.send({ method: 'POST', url: `${base}/v3/${path}`, body, timeoutMs });
  if (response.status === 200) return response.body;
  const { message = `HTTP ${response.status}` } = response.body as { message?: string };
  throw new OperatorError({
    code: 'etcd-error',
    message,
    next: advice`See the state of etcd with: ${muster('status')}`,
  });
}

function urlOf(address: string): string {
  return `https://${formatEndpoint(address, CLIENT_PORT)}`;
}

function toMember({ ID, name = '', peerURLs = [], isLearner = false }: GatewayMember): ListedMember {
  return { id: toHex(ID), name, peerUrls: peerURLs, learner: isLearner };
}

function toStore({ dbSize, dbSizeInUse, raftIndex, raftAppliedIndex, errors = [] }: Status): MemberStore {
  const alarms = errors.flatMap((text) => {
    const [, id = '0', alarm] = /(?:memberID:(\d+))?\s*alarm:(\w+)/.exec(text) ?? [];
    return alarm === undefined ? [] : { alarm, memberId: toHex(id) };
  });
  const [bytes = 0, bytesInUse = 0, received = 0, appliedIndex = 0] = [
    dbSize,
    dbSizeInUse,
    raftIndex,
    raftAppliedIndex,
  ].map((text) => Number(text ?? 0));
  return { bytes, bytesInUse, raftIndex: received, appliedIndex, alarms };
}

function toHex(decimal: string): string {
  return BigInt(decimal).toString(16);
}

function toDecimal(hex: string): string {
  return BigInt(`0x${hex}`).toString();
}
