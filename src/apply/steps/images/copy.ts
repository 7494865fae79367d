import { listLacking } from '../../../model/registry.js';
import type { StepOf } from '../../../model/step.js';
import { formatList } from '../../../util/words.js';
import type { StepContext } from '../../step-context.js';
import { progressBar } from '../../transfer.js';

/** The images pass through this machine, so the source's registry need not run. */
export async function copyImages({ from, replaces }: StepOf<'copy-images'>, context: StepContext): Promise<void> {
  const [{ registry: source }, { registry: target }] = await Promise.all([context.connect(from), context.connect()]);
  const wanted = await source.listImages();
  const findLacking = async (): Promise<string[]> => listLacking(wanted, await target.listImages(), replaces);
  const lacking = await findLacking();
  if (lacking.length === 0) return;

  await target.copyFrom(source, lacking, (done, total) => context.progress(`copy ${progressBar(done, total)}`));
  await context.awaitResult(0, async () => {
    const left = await findLacking();
    return left.length > 0 ? `its registry lacks ${formatList(left)}` : undefined;
  });
  context.log(`Copied ${lacking.join(', ')}.`);
}
