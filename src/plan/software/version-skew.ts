/** A kubelet may trail the API server, by three minor versions from 1.29 and by one before, but may never be newer. */
export function isSupportedSkew(kubeletMinor: number, serverMinor: number): boolean {
  return kubeletMinor <= serverMinor && kubeletMinor >= serverMinor - (serverMinor >= 29 ? 3 : 1);
}
