import type { OpenSession, Session } from '../apply/session.js';
import type { ClusterFolder } from '../state/folder.js';

/** A session that only looks. Its connections are kept from round to round, until somebody changes the record. */
export class Lookout {
  private session?: OpenSession;
  private versions: { local?: string; shared?: string } = {};

  constructor(
    private readonly folder: ClusterFolder,
    private readonly open: () => Promise<OpenSession>,
    private readonly stopping: AbortSignal,
  ) {
    stopping.addEventListener('abort', () => this.close());
  }

  async current(): Promise<Session> {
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

  close(): void {
    this.session?.abandon();
    this.session = undefined;
  }
}

/** A teammate's change shows only in the cluster's copy of the record. */
async function sharedVersion({ store, world }: Session): Promise<string | undefined> {
  return store.record.identity && (await world.kube.shared.readState()).version;
}
