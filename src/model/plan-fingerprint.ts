/** The state that a saved plan was made from. */
export interface PlanFingerprint {
  readonly lineage: string;
  readonly serial: number;
  /** From each address that answered to its host key and machine ID. */
  readonly machines: Readonly<Record<string, string>>;
  /** From each Node's UID, and each etcd member's ID, to its name. */
  readonly membership: Readonly<Record<string, string>>;
}
