import type { Loss } from '../model/loss.js';
import { fullName } from '../model/workload.js';
import { formatList, pluralise } from '../util/words.js';
import { wrapHanging } from './layout.js';
import type { Paint } from './terminal.js';

const SHOWN = 10;

export function renderLoss(loss: Loss, paint: Paint, width: number): string {
  const { etcd, api, down, moving, unmanaged, unplaceable, localData, registry } = loss;
  const line = (isFine: boolean, text: string): string =>
    wrapHanging(`${isFine ? paint.green('✓') : paint.red('✗')} `, text, width);
  const unlessAny = (items: readonly string[], fine: string, lead: string): string =>
    line(items.length === 0, items.length === 0 ? fine : `${lead}: ${formatList(items, SHOWN)}.`);

  const names = formatList(loss.hosts.map(({ name }) => name));
  const health = etcd && `${etcd.healthy}/${etcd.voters} members healthy`;
  return [
    `${paint.bold(`cluster ${loss.cluster}`)} · if ${names} ${loss.hosts.length === 1 ? 'is' : 'are'} lost`,
    '',
    ...(etcd ? [line(etcd.quorum, `etcd ${etcd.quorum ? 'keeps' : 'loses'} its quorum, with ${health}.`)] : []),
    line(
      api.holds,
      api.holds ? `The API stays up, on ${formatList(api.servers)}.` : `The API stops, and no pod moves: ${api.why}.`,
    ),
    unlessAny(
      down.map((owner) => `${owner.kind} ${fullName(owner)}`),
      'No workload loses all its pods.',
      'Down until their pods have moved',
    ),
    unlessAny(
      unplaceable.map(({ pod, why }) => `${pod} (${why})`),
      moving.length === 0
        ? 'No pod has to move.'
        : `There is room for the ${pluralise(moving.length, 'pod')} that must move.`,
      'No room for',
    ),
    ...(unmanaged.length > 0 ? [unlessAny(unmanaged, '', 'Gone for good, since they have no controller')] : []),
    unlessAny(
      localData.map(({ holder, what }) => `${what} of ${holder}`),
      'No local data is lost.',
      'Local data that is lost',
    ),
    ...(registry?.stops
      ? [line(false, 'The registry stops, and no container starts until an apply has moved it.')]
      : []),
    ...(registry ? [unlessAny(registry.lostImages, 'No image is lost.', 'Images that no other registry has')] : []),
  ].join('\n');
}
