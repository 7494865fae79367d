/** What the operator asked for, beyond the Clusterfile. Hosts are addresses. */
export interface PlanRequest {
  /** The hosts that may change. Without it, all may. */
  readonly scope?: readonly string[];
  /** Hosts that may be removed without their help. */
  readonly force?: readonly string[];
  /** Hosts whose new key the operator accepts, and with it that their old disk is gone. */
  readonly acceptedKeys?: readonly string[];
  readonly rejoin?: readonly string[];
  readonly allowMassRemoval?: boolean;
  readonly ignoreBudgets?: boolean;
  /** If one host is blocked, none changes. */
  readonly allOrNothing?: boolean;
  /** A failover's own request: the host that failed, and the spare that is to stand in for it. */
  readonly failover?: { readonly failed: string; readonly spare?: string };
  /** The ID of the state folder that asks. Hosts that another has added may be missing from an old Clusterfile. */
  readonly folder?: string;
  /** The Clusterfile is current, whoever has added hosts since it was last applied from here. */
  readonly upToDate?: boolean;
  /** Application images that are to run again, though they are installed. */
  readonly rerun?: readonly string[];
  /** The absolute path of the Clusterfile. */
  readonly file?: string;
}
