import { type BundledImage, imageMark, notInBundle } from '../../model/bundle.js';
import type { HostFacts } from '../../model/host-facts.js';
import type { Problem } from '../../model/problem.js';
import type { NodeRole } from '../../model/record.js';
import { isArchitecture, type Program, releaseFile } from '../../model/release.js';
import { formatList, pluralise } from '../../util/words.js';
import type { HostWork } from '../builder.js';
import { type MatchedHost, stepTarget, type WorkingHost } from '../inventory/match-hosts.js';
import type { JoiningChange } from '../membership/change.js';
import type { Projection } from '../membership/projection.js';
import type { PlanInput } from '../plan-input.js';

/** Why the bundle cannot give a host these programs, and the images of its architecture. */
export function checkBundle(
  programs: readonly Program[],
  architecture: string | undefined,
  { bundle }: PlanInput,
): Problem | undefined {
  if (!bundle || bundle.problem) return bundle?.problem;
  if (!isArchitecture(architecture)) return undefined;
  const { files, images } = bundle.contents;
  if (!images.some((image) => image.architecture === architecture))
    return notInBundle(`everything for ${architecture}, which --arch adds`);
  const missing = programs.filter((program) => !(releaseFile(program, architecture).url in files));
  return missing.length > 0
    ? notInBundle(formatList(missing.map(({ name, version }) => `${name} ${version}`)))
    : undefined;
}

export function planImageImport({ entry, join }: JoiningChange, input: PlanInput): HostWork | undefined {
  return importOf(imagesFor(join.role, entry, input));
}

/** A new bundle has the images of an upgrade or of a new add-on. */
export function importNewImages(host: WorkingHost, { builder, input }: Projection): void {
  if (input.bundle?.problem) builder.warn(`${input.bundle.problem.message} No host gets new images from it.`);
  const work = importOf(notImported(imagesFor(host.role, host, input), host.facts));
  if (work) builder.add({ ...work, ...stepTarget(host, 'lacks images of the bundle') });
}

export function notImported(images: readonly BundledImage[], { marks }: HostFacts): BundledImage[] {
  const imported = marks?.images?.split(' ') ?? [];
  return images.filter((image) => !imported.includes(imageMark(image)));
}

function imagesFor(role: NodeRole, { facts }: MatchedHost, { bundle }: PlanInput): BundledImage[] {
  const images = bundle && !bundle.problem ? bundle.contents.images : [];
  return images.filter(
    ({ architecture, mastersOnly }) => architecture === facts?.architecture && (role === 'master' || !mastersOnly),
  );
}

function importOf(images: readonly BundledImage[]): HostWork | undefined {
  if (images.length === 0) return undefined;
  return { kind: 'import-images', images, detail: `${pluralise(images.length, 'container image')} from the bundle` };
}
