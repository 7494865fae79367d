/** What the record says while the API's endpoint changes. */
export interface EndpointChange {
  /** The host part of each endpoint that may be in use. The API servers' certificates have them all. */
  readonly names: readonly string[];
  /** Once the cluster's identity has the new endpoint: the hosts, by name, that may still use another. */
  readonly behind?: readonly string[];
}

/** An `endpoint` is `host:port`. Where it is optional, its absence stands for muster's own name and balancers. */
export type EndpointAction = Readonly<
  | { kind: 'certify-endpoint'; names: readonly string[] }
  | { kind: 'check-endpoint'; endpoint: string }
  | { kind: 'store-endpoint'; endpoint?: string }
  | { kind: 'switch-endpoint' }
  // `kept` are old names that the Clusterfile's certSANs ask for.
  | { kind: 'retire-endpoint'; kept: readonly string[]; removesOwn: boolean }
  | { kind: 'finish-endpoint' }
>;
