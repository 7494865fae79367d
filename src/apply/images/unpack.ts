import type { UnpackedImage } from '../../image/store.js';
import { type ImageProgress, systemImages } from '../../model/image.js';
import { OperatorError } from '../../model/problem.js';
import { isInService } from '../../model/record.js';
import type { StepContext } from '../step-context.js';
import { progressBar } from '../transfer.js';
import { MemberRootfs } from './member-rootfs.js';

export interface FoundImages {
  readonly images: readonly UnpackedImage[];
  /** Where the files are that stand in for some of them. */
  readonly member?: MemberRootfs;
}

/** Images that sealos ran are often nowhere but in its store on another machine, so a member's files are tried before a pull. */
export async function unpackForHost(
  references: readonly string[],
  architecture: string,
  context: StepContext,
): Promise<FoundImages> {
  const installed = context.record.images;
  const system = installed?.rootfs && references.includes(installed.rootfs.reference) ? systemImages(installed) : [];
  const ofSealos = system.filter((reference) => installed?.sealos?.references.includes(reference));
  const mayCopy = ofSealos.length > 0 && ofSealos[0] === system[0];
  if (!mayCopy || (await listAbsent(ofSealos, architecture, context)).length === 0)
    return { images: await unpack(references, architecture, context) };

  const member = await MemberRootfs.find(architecture, context);
  if (Array.isArray(member)) {
    const why = `No member has files that can take the image's place. ${member.join(' ')}`;
    return { images: await unpack(references, architecture, context).catch(adding(why)) };
  }
  const images = references.map(async (reference) =>
    ofSealos.includes(reference)
      ? [member.standInFor(reference, architecture)]
      : unpack([reference], architecture, context),
  );
  return { images: (await Promise.all(images)).flat(), member };
}

/** The containers of an image that sealos ran are copied from the registry's host, for as long as that has them. */
export async function unpackForRegistry(
  references: readonly string[],
  architecture: string,
  context: StepContext,
): Promise<UnpackedImage[]> {
  const absent = await listAbsent(references, architecture, context);
  const isInRegistry = absent.length > 0 && (await hasFilledRegistry(context));
  const images = references.map(async (reference) => {
    if (!absent.includes(reference)) return unpack([reference], architecture, context);
    if (isInRegistry) return [];
    const why = `The containers of ${reference} were only in the registry on ${context.record.registry?.address}.`;
    const pulled = unpack([reference], architecture, context).catch(adding(why));
    if (reference === context.record.images?.rootfs?.reference) return pulled;
    // The control plane can start without them.
    return pulled.catch((error: unknown) => {
      if (!(error instanceof OperatorError)) throw error;
      context.warn(`${why} To put them back, push them there. ${error.message}`);
      return [];
    });
  });
  return (await Promise.all(images)).flat();
}

function unpack(references: readonly string[], architecture: string, context: StepContext): Promise<UnpackedImage[]> {
  const show = ({ phase, reference, doneBytes, totalBytes }: ImageProgress): void =>
    context.progress(`${phase} ${progressBar(doneBytes, totalBytes)} ${reference}`);
  return context.session.images.unpack(references, architecture, show);
}

/** Those that sealos ran, and that are not on this machine. */
async function listAbsent(
  references: readonly string[],
  architecture: string,
  context: StepContext,
): Promise<string[]> {
  const ran = references.filter((reference) => context.record.images?.sealos?.references.includes(reference));
  const local = await Promise.all(ran.map((reference) => context.session.images.inspectLocal(reference, architecture)));
  return ran.filter((_, index) => local[index] === undefined);
}

async function hasFilledRegistry(context: StepContext): Promise<boolean> {
  const holder = context.record.hosts.get(context.record.registry?.address ?? '');
  if (!holder || !isInService(holder)) return false;
  try {
    return Object.keys(await (await context.connect(holder.address)).registry.listImages()).length > 0;
  } catch (error) {
    if (!(error instanceof OperatorError)) throw error;
    return false;
  }
}

/** For `catch`: says why a pull was needed. */
function adding(why: string): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof OperatorError)) throw error;
    const next = 'Make an archive with sealos save where the image is, and run: muster load -i FILE';
    throw new OperatorError({ ...error.problem, message: `${why}\n${error.message}`, next }, { cause: error });
  };
}
