import { readFileSync } from 'node:fs';
import { messageOf } from '../../model/problem.js';
import type { InstallSettings, Registries } from '../../model/settings.js';
import { compareVersions, minorOf, OLDEST_MINOR } from '../../model/version.js';
import type { Diagnostics } from '../diagnostics/report.js';
import { dictionary, format, list, located, type Located, type Read, record, text } from '../yaml/shape.js';
import { child } from '../yaml/tree.js';
import { resolvePath } from './login.js';

const strict = { unknownKeys: 'error' } as const;

export const version = format(
  'a version, such as 1.2.3',
  (written) => /^v?(\d+\.\d+\.\d+(?:-[\w.]+)?)$/.exec(written)?.[1],
);

/** A login in a URL would show in plans and messages. */
export const httpUrl = format('an http or https URL, with no login in it', (written) => {
  const url = URL.canParse(written) ? new URL(written) : undefined;
  const isPlain = url && /^https?:$/.test(url.protocol) && url.username === '' && url.password === '';
  return isPlain ? url.href : undefined;
});

export const installShape = located(
  record(
    {
      kubernetes: located(version),
      versions: record(
        { containerd: located(version), runc: version, cniPlugins: version, crictl: version, helm: located(version) },
        strict,
      ),
      mirror: httpUrl,
      bundle: text,
    },
    strict,
  ),
);

export const registriesShape = dictionary(located(record({ mirrors: list(httpUrl), ca: located(text) }, strict)));

/** `kubernetesVersion` is the one that ClusterConfiguration gives. */
export function readInstall(
  install: Read<typeof installShape>,
  kubernetesVersion: string | undefined,
  report: Diagnostics,
): InstallSettings | undefined {
  const { kubernetes: written, versions, mirror, bundle } = install.value;
  // A version that is there but not valid has been reported.
  if (!written && child(install.tree, 'kubernetes')) return undefined;
  const kubernetes = written ? `v${written.value}` : kubernetesVersion;
  if (kubernetes === undefined) return report.error(install, 'install needs a version, such as "kubernetes: v1.34.3".');
  const place = written ?? install;
  if (kubernetes !== (kubernetesVersion ?? kubernetes))
    report.error(
      place,
      `ClusterConfiguration's kubernetesVersion is ${kubernetesVersion}. Give the version only here.`,
    );
  if (!(minorOf(kubernetes) >= OLDEST_MINOR))
    report.error(place, `muster installs Kubernetes 1.${OLDEST_MINOR} and later.`);

  const { containerd, helm, ...others } = versions ?? {};
  // Before 2.0, a file in conf.d replaces a plugin's whole section instead of adding to it.
  if (containerd && compareVersions(containerd.value, '2.0.0') < 0)
    report.error(containerd, 'muster installs containerd 2.0 and later.');
  if (helm && compareVersions(helm.value, '4.0.0') < 0) report.error(helm, 'muster runs Helm 4.0 and later.');
  return {
    kubernetes,
    ...(versions && {
      versions: { ...others, ...(containerd && { containerd: containerd.value }), ...(helm && { helm: helm.value }) },
    }),
    ...(mirror && { mirror: withoutFinalSlash(mirror) }),
    ...(bundle && { bundle: resolvePath(bundle, report.file) }),
  };
}

export function readRegistries(registries: Read<typeof registriesShape>, report: Diagnostics): Registries {
  const entries = Object.entries(registries).map(([name, registry]) => {
    const { mirrors = [], ca } = registry.value;
    // The name becomes that of a folder on each host.
    if (!/^(_default|([a-z\d][a-z\d.-]*|\[[\da-f:]+\])(:\d+)?)$/.test(name))
      report.error(registry, `"${name}" must be a registry's host, such as docker.io or registry.example.com:5000.`);
    if (!ca && !child(registry.tree, 'mirrors')) report.error(registry, `${name} needs mirrors or a ca.`);
    return [
      name,
      { mirrors: mirrors.map(withoutFinalSlash), ...(ca && { ca: readCertificates(ca, report) }) },
    ] as const;
  });
  return Object.fromEntries(entries);
}

/** Only the certificates, so that a key in the same file never reaches a host. */
function readCertificates(file: Located<string>, report: Diagnostics): string | undefined {
  const path = resolvePath(file.value, report.file);
  try {
    const found = readFileSync(path, 'utf8').match(/-----BEGIN CERTIFICATE-----[\w\s+/=]+-----END CERTIFICATE-----/g);
    if (!found) return report.error(file, `${path} has no certificate in PEM form.`);
    return `${found.join('\n').replaceAll('\r', '')}\n`;
  } catch (error) {
    return report.error(file, `${path} cannot be read: ${messageOf(error)}`);
  }
}

function withoutFinalSlash(url: string): string {
  return url.replace(/\/$/, '');
}
