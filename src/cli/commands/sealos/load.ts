import { OperatorError } from '../../../model/problem.js';
import { defineCommand } from '../../command.js';
import { stringFlag } from '../../parse/flag.js';

export const loadCommand = defineCommand({
  usage: 'load',
  summary: "read an archive's cluster images, so that their names need no registry",
  flags: {
    input: stringFlag('-i, --input <path>', 'an OCI or Docker archive, as from sealos save'),
    name: stringFlag('--name <reference>', 'the name to give its image (default: the one in the archive)'),
  },
  examples: ['load -i kubernetes.tar', 'load -i k8s.tar --name labring/kubernetes:v1.30.3'],
  extraArgumentHint: 'The file is named with -i.',
  async run({ options, terminal, home }) {
    if (options.input === undefined)
      throw new OperatorError({ code: 'bad-input', message: 'No archive is named.', next: 'Give -i FILE.' });
    const [{ ImageStore }, { imageCacheOf }] = await Promise.all([
      import('../../../image/store.js'),
      import('../../../state/folder.js'),
    ]);
    const images = await new ImageStore({ cacheFolder: imageCacheOf(home) }).load(options.input, options.name);
    terminal.show({ images }, () => images.map(({ name }) => `Loaded image: ${name}`).join('\n'));
    return 'done';
  },
});
