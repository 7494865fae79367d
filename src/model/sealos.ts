/** An image that sealos has run, as in the `status.mounts` of its state. */
export interface SealosMount {
  readonly imageName: string;
  readonly type?: string;
  readonly env?: Readonly<Record<string, string>>;
  readonly labels?: Readonly<Record<string, string>>;
  readonly entrypoint?: readonly string[];
  readonly cmd?: readonly string[];
}

/** sealos's images give this to the kubelet, whatever their env says. */
export const IMAGE_SHIM_SOCKET = '/run/image-cri-shim.sock';
