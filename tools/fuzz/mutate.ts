import { createHash } from 'node:crypto';

/** A whole number below the bound. */
export type Dice = (bound: number) => number;

const LONGEST = 1024 * 1024;

/** The same words give the same rolls, so an input is known by its seed and number. */
export function diceOf(...words: (string | number)[]): Dice {
  let rolls = 0;
  return (bound) => createHash('sha1').update(`${words} ${rolls++}`).digest().readUInt32BE() % bound;
}

/** A sample after a few edits. One kind repeats a piece to great length, which shows work that is more than linear. */
export function mutate(samples: readonly string[], tokens: readonly string[], roll: Dice): string {
  const pick = <Item>(items: readonly Item[]) => items[roll(items.length)];
  const pieceOf = (text: string) => text.slice(roll(text.length + 1)).slice(0, 1 + roll(40));
  let text = pick(samples);
  for (let edits = 1 + roll(4); edits > 0; edits--) {
    const at = roll(text.length + 1);
    const cut = text.slice(at, at + pick([0, 0, 1, 1, 2, 5, 20]));
    const piece = pick([
      () => '',
      () => String.fromCharCode(roll(256)),
      () => pick(tokens),
      () => pieceOf(pick(samples)),
    ])();
    const repeats = roll(100) === 0;
    const unit = repeats ? pick([cut, piece]) : piece;
    const times = repeats ? roll(Math.floor(LONGEST / (unit.length + 1))) : 1;
    text = (text.slice(0, at) + unit.repeat(times) + text.slice(at + cut.length)).slice(0, 2 * LONGEST);
  }
  return text;
}
