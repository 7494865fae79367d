/** What is meant for etcd at one master's former address goes to its new one. */
export interface Detour {
  readonly from: string;
  readonly to: string;
}

/** The steps for a host whose node address has changed. */
export type MoveAction = Readonly<
  | { kind: 'copy-etcd-data'; role: 'master' }
  // `withoutApi` is set while the API is down, so that no master waits for another to serve.
  | { kind: 'move-host'; role: 'master' | 'node'; withoutApi?: boolean }
  | { kind: 'etcd-detour'; role: 'master'; detours: readonly Detour[] }
  | { kind: 'etcd-member-update'; memberId: string }
  | { kind: 'finish-move' }
>;
