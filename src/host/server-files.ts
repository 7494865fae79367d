import { parse } from 'yaml';

/** The API server does not start without the files that these name, and kubeadm neither makes nor copies them. */
export const FILE_FLAGS: readonly string[] = [
  'encryption-provider-config',
  'audit-policy-file',
  'audit-webhook-config-file',
  'admission-control-config-file',
  'authentication-config',
  'authorization-config',
];

interface StaticPod {
  readonly spec: {
    readonly containers: readonly {
      readonly command?: readonly string[];
      readonly volumeMounts?: readonly { readonly name: string; readonly mountPath: string }[];
    }[];
    readonly volumes?: readonly { readonly name: string; readonly hostPath?: { readonly path: string } }[];
  };
}

/** The host paths of the files that `FILE_FLAGS` name. The manifest gives their paths inside the pod. */
export function serverFilesIn(manifest: string): string[] {
  const { containers, volumes = [] } = (parse(manifest) as StaticPod).spec;
  const { command = [], volumeMounts = [] } = containers[0] ?? {};
  const deepestFirst = volumeMounts
    .map(({ name, mountPath }) => ({
      inPod: mountPath.replace(/\/$/, ''),
      onHost: volumes.find((volume) => volume.name === name)?.hostPath?.path.replace(/\/$/, ''),
    }))
    .sort((a, b) => b.inPod.length - a.inPod.length);

  return command.flatMap((argument) => {
    const [, flag = '', path = ''] = /^--([^=]+)=(.+)$/.exec(argument) ?? [];
    const mount = deepestFirst.find(({ inPod }) => `${path}/`.startsWith(`${inPod}/`));
    if (!FILE_FLAGS.includes(flag) || mount?.onHost === undefined) return [];
    return [mount.onHost + path.slice(mount.inPod.length)];
  });
}
