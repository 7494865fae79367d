/** How many of this many voters etcd needs for its quorum. */
export function majorityOf(voters: number): number {
  return Math.floor(voters / 2) + 1;
}
