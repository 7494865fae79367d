import { helmFile, helmVersion, renderChart } from '../addon/chart.js';
import { renderManifest } from '../addon/manifest.js';
import type { Fetch } from '../addon/source.js';
import type { DesiredCluster } from '../model/desired.js';
import { wantedAddons } from '../model/network.js';
import { OperatorError } from '../model/problem.js';
import type { Architecture } from '../model/release.js';
import { isMapping } from '../util/mapping.js';

interface AddonOptions {
  readonly kubernetes: string;
  readonly architectures: readonly Architecture[];
  /** The images that the operator has named. */
  readonly images: readonly string[];
  readonly fetch: Fetch;
  readonly tell: (text: string) => void;
}

/** Fetches every add-on's files, and Helm if there is a chart. Returns the images that their pods name. */
export async function fetchAddons(desired: DesiredCluster, options: AddonOptions): Promise<string[]> {
  const { kubernetes, architectures, fetch, tell } = options;
  const addons = wantedAddons(desired);
  const helm = helmVersion(desired.settings);
  if (desired.settings.network?.name === 'calico') assertCalicoImagesNamed(options.images);
  if (addons.some(({ kind }) => kind === 'chart')) {
    for (const architecture of architectures) {
      tell(`helm ${helm} for ${architecture}`);
      await fetch(helmFile(helm, `linux-${architecture}`));
    }
  }

  const images = [];
  for (const addon of addons) {
    tell(`the add-on ${addon.name}`);
    const rendering =
      addon.kind === 'chart' ? renderChart(addon, fetch, { helm, kubernetes }) : renderManifest(addon, fetch);
    images.push(...findImages(await rendering));
  }
  return images;
}

/** The image of every container, at any depth, so that a custom resource's pod template counts too. */
export function findImages(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(findImages);
  if (!isMapping(value)) return [];
  const containers: unknown[] = [value.initContainers, value.containers].filter(Array.isArray).flat();
  const own = containers.filter(isMapping).flatMap(({ image }) => (typeof image === 'string' && image ? image : []));
  return [...own, ...Object.values(value).flatMap(findImages)];
}

/** Without them the bundle would look whole, and the site would get no pod network. */
function assertCalicoImagesNamed(images: readonly string[]): void {
  if (images.some((image) => image.includes('calico/'))) return;
  throw new OperatorError({
    code: 'cannot-bundle',
    message: "Calico's chart names only its operator. The images that the operator starts would be missing.",
    next: "Name them with --image. The operator's image, run with --print-images=list, lists them.",
  });
}
