import type { Plan } from '../model/step.js';
import { roleWord } from '../model/words.js';
import { Draft } from './draft.js';
import { evidenceOf } from './evidence.js';
import { NOBODY_ANSWERS, nobodyAnswers } from './guards.js';
import { describeLogin } from './leave.js';
import { callRoll } from './roll-call.js';
import type { Situation } from './situation.js';

/** Wipes every recorded host. It needs neither the API nor quorum, and what it cannot wipe stays as a tombstone. */
export function planReset(situation: Situation): Plan {
  const draft = new Draft(situation);
  const entries = callRoll(situation).entries.filter(({ recorded }) => recorded);
  const [first] = entries;
  if (!first) return draft.finish();
  if (nobodyAnswers(situation)) {
    for (const { address } of entries) draft.block(address, NOBODY_ANSWERS);
    return draft.finish();
  }

  const whole = { host: first.address, name: situation.record.name, reason: 'the whole cluster' };
  const dissolve =
    situation.record.identity &&
    draft.add({ kind: 'dissolve', ...whole, detail: 'record that it has ended', pointOfNoReturn: true });
  if (dissolve) draft.warn('The API and every workload stop, and etcd is deleted. This cannot be undone.');

  for (const entry of entries) {
    const { address: host, name, presence } = entry;
    const subject = { host, name, reason: `${roleWord(entry.recorded?.role ?? '')}, reset` };
    if (presence !== 'here') {
      draft.block(host, {
        code: presence === 'dead' ? 'unreachable' : 'not-wiped',
        message: `${name} stays unwiped, with its credentials on record: ${evidenceOf(entry)}.`,
        next: `When it answers, run: muster node cleanup ${host}\nIf it is gone for good, run: muster node forget ${host}`,
      });
      continue;
    }
    const wipe = draft.add({ kind: 'ssh-cleanup', ...subject, detail: describeLogin(entry) }, [dissolve]);
    draft.add({ kind: 'forget', ...subject, detail: 'drop its credentials' }, [wipe]);
  }
  return draft.finish();
}
