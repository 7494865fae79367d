import type { ImageInfo, ImageType, Variables } from '../model/image.js';
import { digestOf } from './digest.js';
import { imageError, malformed, shown } from './errors.js';
import { fieldsOf, type JsonObject, textOf, textsOf } from './json.js';
import { architectureError, type Manifest, ociArchitecture } from './manifest.js';

type Identity = Pick<ImageInfo, 'reference' | 'digest' | 'architecture' | 'names'>;

const TYPES: readonly ImageType[] = ['rootfs', 'patch', 'application'];
const FORMAT_VERSIONS = ['v1beta1', 'v1beta2'];
const DISTRIBUTIONS = ['kubernetes', 'kubeadm'];

/** Reads an image's config as sealos does, and refuses what muster cannot install. */
export function describeImage(identity: Identity, manifest: Manifest, configFile: JsonObject): ImageInfo {
  const { reference, architecture } = identity;
  const config = fieldsOf(configFile.config);
  const labels = Object.fromEntries(
    Object.entries(fieldsOf(config.Labels)).map(([name, value]) => [name, textOf(value) ?? '']),
  );
  const type = typeOf(labels, reference);
  checkDistribution(labels, reference);

  // An application is often only manifests, stamped with the architecture of whichever machine built it.
  const builtFor = ociArchitecture(textOf(configFile.architecture) ?? architecture);
  if (type !== 'application' && builtFor !== architecture) {
    throw architectureError(reference, architecture, [`linux/${builtFor}`]);
  }

  const entrypoint = commandsOf(config.Entrypoint);
  const [env, commands] = [envOf(config.Env), [...entrypoint, ...commandsOf(config.Cmd)]];
  const diffIds = textsOf(fieldsOf(configFile.rootfs).diff_ids);
  return {
    ...identity,
    contentDigest: digestOf(JSON.stringify([diffIds, Object.entries(labels).sort(), env, commands])),
    type,
    labels,
    env,
    commands,
    entrypoint,
    ...(type === 'rootfs' && { kubernetesVersion: rootfsVersion(labels, reference) }),
    size: manifest.layers.reduce((sum, layer) => sum + layer.size, 0),
  };
}

function sealosLabel(labels: Variables, name: string): string | undefined {
  return labels[`sealos.io.${name}`] || labels[`apps.sealos.io/${name}`] || undefined;
}

function typeOf(labels: Variables, reference: string): ImageType {
  const written = sealosLabel(labels, 'type') ?? 'application';
  const type = TYPES.find((known) => known === written);
  if (type !== undefined) return type;
  throw malformed(reference, `its sealos.io.type is "${shown(written)}", not rootfs, patch or application`);
}

function checkDistribution(labels: Variables, reference: string): void {
  const distribution = sealosLabel(labels, 'distribution');
  if (distribution === undefined || DISTRIBUTIONS.includes(distribution)) return;
  throw imageError(
    'image-distribution',
    `${reference} is a ${shown(distribution)} image, and muster manages only kubeadm clusters.`,
    'Use a rootfs image that installs kubeadm.',
  );
}

function rootfsVersion(labels: Variables, reference: string): string {
  const format = sealosLabel(labels, 'version');
  if (format === undefined || !FORMAT_VERSIONS.includes(format)) {
    throw imageError(
      'image-format-version',
      `${reference} has ${format === undefined ? 'no sealos.io.version' : `sealos.io.version ${shown(format)}`}.`,
      `Use a rootfs image whose sealos.io.version is ${FORMAT_VERSIONS.join(' or ')}.`,
    );
  }
  const version = /^v?(\d+\.\d+\.\d[\w.+-]*)$/.exec(labels.version ?? '')?.[1];
  if (version === undefined) throw malformed(reference, 'its "version" label is not a version of Kubernetes');
  return `v${version}`;
}

function envOf(entries: unknown): Variables {
  const pairs = textsOf(entries).flatMap((entry) => {
    const [, name, value = ''] = /^([^=]+)=(.*)$/s.exec(entry) ?? [];
    return name === undefined || name === 'PATH' ? [] : [[name, value] as const];
  });
  return Object.fromEntries(pairs);
}

/** A builder wraps the shell form in `/bin/sh -c`. */
export function commandsOf(words: unknown): string[] {
  return textsOf(words).filter((word) => !['/bin/sh', '-c', ''].includes(word));
}
