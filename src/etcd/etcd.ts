import type { Clock } from '../model/clock.js';
import type { EtcdView, ListedMember, Member } from '../model/live.js';
import { OperatorError } from '../model/problem.js';
import type { Shell, Shells } from '../model/shell.js';
import { TunnelledHttps } from '../ssh/https.js';
import { NoRoute, readCredentials, Relay, type Master, type Masters } from '../ssh/relay.js';
import { decodeSnapshot } from './snapshot.js';

/** The gateway leaves out every field that is empty, false or zero. */
interface GatewayMember {
  readonly ID: string;
  readonly name?: string;
  readonly peerURLs?: readonly string[];
  readonly clientURLs?: readonly string[];
  readonly isLearner?: boolean;
}

const LOCAL = 'https://127.0.0.1:2379';
const CLIENT_FILES = ['ca.crt', 'healthcheck-client.crt', 'healthcheck-client.key'].map((file) => `pki/etcd/${file}`);
const WRITE_MS = 10_000;
/** An election takes a second or two, and looks like a lost quorum while it lasts. */
const ELECTION_MS = 6000;

/** The cluster's own etcd, through its JSON gateway. */
export class Etcd {
  private readonly quorate: Relay<TunnelledHttps>;
  private readonly any: Relay<TunnelledHttps>;

  constructor(
    shells: Shells,
    masters: Masters,
    private readonly clock: Clock,
    private readonly readMs: number,
  ) {
    // The member list and the status answer without quorum too. Only a linearizable read proves it.
    this.quorate = new Relay('etcd', shells, masters, (shell, master) => this.open(shell, master, this.read));
    this.any = new Relay('etcd', shells, masters, (shell, master) => this.open(shell, master, this.status));
  }

  /** The member with the ID `unprobed` is not waited for, and shows as down. */
  async view(unprobed?: string): Promise<EtcdView> {
    for (const deadline = this.clock.now() + ELECTION_MS; ; await this.clock.sleep(500)) {
      try {
        return { quorum: true, members: await this.quorate.through((https) => this.survey(https, true, unprobed)) };
      } catch (error) {
        if (error instanceof NoRoute && !error.mayPass) throw error;
        if (this.clock.now() >= deadline) break;
      }
    }
    const members = await this.any.through((https) => this.survey(https, false, unprobed));
    return { quorum: members.some((member) => member.healthy), members };
  }

  /** Quicker than a view, because it waits for no dead member. */
  async members(): Promise<ListedMember[]> {
    return this.quorate.through(async (https) => {
      await this.read(https, LOCAL);
      return (await this.list(https)).map(toMember);
    });
  }

  /** Neither its success nor its failure is proof. List the members afterwards. */
  async removeMember(id: string): Promise<void> {
    await this.quorate.through((https) => call(https, LOCAL, 'cluster/member/remove', { ID: toDecimal(id) }, WRITE_MS));
  }

  async moveLeader(from: string, to: string): Promise<void> {
    await this.quorate.through(async (https) => {
      const [url = LOCAL] = (await this.list(https)).find(({ ID }) => toHex(ID) === from)?.clientURLs ?? [];
      await call(https, url, 'maintenance/transfer-leadership', { targetID: toDecimal(to) }, WRITE_MS);
    });
  }

  async snapshot(): Promise<AsyncIterable<Uint8Array>> {
    const request = { method: 'POST', url: `${LOCAL}/v3/maintenance/snapshot`, body: {}, timeoutMs: 900_000 };
    return decodeSnapshot(await this.quorate.through((https) => https.stream(request)));
  }

  reroute(): void {
    this.quorate.reset();
  }

  private async open(shell: Shell, master: Master, check: Etcd['read']): Promise<TunnelledHttps> {
    const [ca = '', cert = '', key = ''] = await readCredentials(shell, master, CLIENT_FILES);
    const https = new TunnelledHttps(shell, { ca, cert, key });
    await check(https, LOCAL);
    return https;
  }

  private async survey(https: TunnelledHttps, needsQuorum: boolean, unprobed?: string): Promise<Member[]> {
    const [listed, local] = await Promise.all([
      this.list(https),
      this.status(https, LOCAL),
      needsQuorum && this.read(https, LOCAL),
    ]);
    const members = listed.map(async (member): Promise<Member> => {
      const urls = toHex(member.ID) === unprobed ? [] : (member.clientURLs ?? []);
      const [status, read] = await Promise.allSettled([
        Promise.any(urls.map((url) => this.status(https, url))),
        Promise.any(urls.map((url) => this.read(https, url))),
      ]);
      // Another etcd at the member's old address is not the member.
      const answers = status.status === 'fulfilled' && status.value.header.member_id === member.ID;
      const healthy = answers && read.status === 'fulfilled';
      return {
        ...toMember(member),
        leader: local.leader === member.ID,
        version: answers ? status.value.version : undefined,
        answers,
        healthy,
      };
    });
    return (await Promise.all(members)).sort((a, b) => a.name.localeCompare(b.name));
  }

  private async list(https: TunnelledHttps): Promise<readonly GatewayMember[]> {
    return ((await call(https, LOCAL, 'cluster/member/list', {}, this.readMs)) as { members: GatewayMember[] }).members;
  }

  private readonly status = (https: TunnelledHttps, url: string): Promise<Status> =>
    call(https, url, 'maintenance/status', {}, this.readMs) as Promise<Status>;

  private readonly read = (https: TunnelledHttps, url: string): Promise<unknown> =>
    call(https, url, 'kv/range', { key: btoa('health') }, this.readMs);
}

interface Status {
  readonly header: { readonly member_id: string };
  readonly leader?: string;
  readonly version: string;
}

async function call(
  https: TunnelledHttps,
  base: string,
  path: string,
  body: object,
  timeoutMs: number,
): Promise<unknown> {
  const response = await https.send({ method: 'POST', url: `${base}/v3/${path}`, body, timeoutMs });
  if (response.status === 200) return response.body;
  const { message = `HTTP ${response.status}` } = response.body as { message?: string };
  throw new OperatorError({ code: 'etcd-error', message, next: 'See the state of etcd with: muster status' });
}

function toMember({ ID, name = '', peerURLs = [], isLearner = false }: GatewayMember): ListedMember {
  return { id: toHex(ID), name, peerUrls: peerURLs, learner: isLearner };
}

function toHex(decimal: string): string {
  return BigInt(decimal).toString(16);
}

function toDecimal(hex: string): string {
  return BigInt(`0x${hex}`).toString();
}
