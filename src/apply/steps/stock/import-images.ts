import type { LocalFile } from '../../../download/local-file.js';
import { INSTALL_MS } from '../../../host/release/installer.js';
import { type BundledImage, imageMark } from '../../../model/bundle.js';
import type { StepOf } from '../../../model/step.js';
import { notImported } from '../../../plan/software/bundle.js';
import { pluralise } from '../../../util/words.js';
import type { StepContext } from '../../step-context.js';
import { download, uploadFiles } from '../../transfer.js';

export async function importImages(step: StepOf<'import-images'>, context: StepContext): Promise<void> {
  const machine = await context.connect();
  const missing = async (): Promise<BundledImage[]> =>
    notImported(step.images, await context.assertExpectedMachine(machine));
  await context.awaitEarlierJob(machine);
  const images = await missing();

  const files = new Map<string, LocalFile>();
  for (const image of images)
    files.set(imageMark(image), await download({ url: image.name, sha256: image.sha256 }, image.name, context));
  await uploadFiles(files, machine, context);
  context.announce(`import ${pluralise(images.length, 'image')}`, INSTALL_MS);
  await machine.releases.importImages(images, context.log);
  await context.awaitResult(0, async () => (await missing()).map(({ name }) => `it lacks ${name}`)[0]);
}
