import type { OpenSession, Session } from '../session/session.js';
import type { ClusterFolder } from '../state/folder.js';
import { noControlPlane, observeRound, type RoundResult } from './round.js';

/** A read-only session. Its connections are kept from round to round, until somebody changes the record. */
export class ReadSession {
  private session?: OpenSession;
  private versions: { local?: string; shared?: string } = {};

  constructor(
    private readonly folder: ClusterFolder,
    private readonly open: () => Promise<OpenSession>,
    private readonly stopping: AbortSignal,
  ) {
    stopping.addEventListener('abort', () => this.close());
  }

  /** A lost quorum first shows as an API that does not answer, so after a failure etcd is asked for the cause. */
  async observe(): Promise<RoundResult> {
    try {
      return await observeRound(await this.current(), await this.folder.id());
    } catch (error) {
      throw this.session && (await hasLostQuorum(this.session)) ? noControlPlane() : error;
    }
  }

  close(): void {
    this.session?.abandon();
    this.session = undefined;
  }

  private async current(): Promise<Session> {
    const record = await this.folder.readRecord();
    const local = `${record?.lineage} ${record?.serial}`;
    const kept = this.versions.local === local ? this.session : undefined;
    if (kept && this.versions.shared === (await sharedVersion(kept))) return kept;

    this.close();
    const session = (this.session = await this.open());
    this.stopping.throwIfAborted();
    this.versions = { local, shared: await sharedVersion(session) };
    return session;
  }
}

/** A teammate's change shows only in the cluster's copy of the record. */
async function sharedVersion({ store, clients }: Session): Promise<string | undefined> {
  return store.record.identity && (await clients.kube.coordination.readState()).version;
}

async function hasLostQuorum({ store, clients }: Session): Promise<boolean> {
  if (!store.record.identity || store.record.identity.externalEtcd) return false;
  const view = await clients.etcd.observe().catch(() => undefined);
  return view?.quorum === false && !view.slow;
}
