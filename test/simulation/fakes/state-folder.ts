import { type ClusterRecord, type RecordChange, type Revision, withChange } from '../../../src/model/record.js';
import { Cipher } from '../../../src/state/cipher.js';
import type { ClusterFolder } from '../../../src/state/folder.js';
import { extendTrail } from '../../../src/state/lineage.js';
import type { FileStore } from '../../../src/state/store.js';
import type { Command } from '../referee.js';
import { fake } from './fake.js';

/** The team shares one state key. */
const CIPHER = new Cipher(Buffer.alloc(32));

/** One operator's state folder, in memory. */
export class StateFolder {
  record: ClusterRecord;
  private pins = new Map<string, string>();

  constructor(readonly id: string) {
    this.record = { name: 'prod', lineage: `lineage-of-${id}`, serial: 0, hosts: new Map() };
  }

  /** Stands in for `ClusterFolder`, in one run. */
  openFor(command: Command) {
    const { run } = command;
    return fake<ClusterFolder>(command, 'ClusterFolder', {
      imageCache: '/nonexistent',
      id: async () => this.id,
      findCipher: async () => CIPHER,
      readPins: async () => new Map(this.pins),
      writePins: (pins) => run.background(() => void (this.pins = new Map(pins))),
      saveSnapshot: () => run.call(() => 'snapshot.db', { isLocal: true }),
      openStore: async (record, revision) => this.openStore(command, record, revision),
    });
  }

  /** A change shows at once, but reaches the disk only with a later call, which a crash may prevent. */
  private openStore(command: Command, opened: ClusterRecord, revision: Omit<Revision, 'serial'>) {
    const { site, run } = command;
    const { who, folder, at } = revision;
    const save = (record: ClusterRecord) => {
      command.report('save', this.record, record);
      site.record = this.record = record;
    };
    const store: FileStore = fake<FileStore>(command, 'FileStore', {
      record: opened,
      change(change: RecordChange) {
        const { hosts, trail = [] } = store.record;
        const serial = store.record.serial + 1;
        const put = change.put?.map((host) => ({
          addedBy: hosts.get(host.address)?.addedBy ?? { who, folder, at },
          ...host,
        }));
        const changed = withChange(store.record, { ...change, put });
        const record = (store.record = { ...changed, serial, trail: extendTrail(trail, { ...revision, serial }) });
        return run.call(() => save(record), { isLocal: true });
      },
      replace: (record: ClusterRecord) => run.background(() => void (store.record = this.record = record)),
      async close() {},
    });
    return store;
  }
}
