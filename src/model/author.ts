/** Who made a change, and when. */
export interface Author {
  /** `user@machine`. */
  readonly who: string;
  /** Tells one state folder from another, even where `who` is the same. */
  readonly folder: string;
  readonly at: string;
}
