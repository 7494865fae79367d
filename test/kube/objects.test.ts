import { expect, it } from 'vitest';
import { toResources } from '../../src/kube/objects.js';

it.each([
  ['cpu', '2', 2000],
  ['cpu', '0.5', 500],
  ['cpu', '250m', 250],
  ['cpu', '1000u', 1],
  ['memory', '128Mi', 128 * 2 ** 20],
  ['memory', '1.5Gi', 1.5 * 2 ** 30],
  ['memory', '4Ki', 4096],
  ['memory', '4k', 4000],
  ['memory', '129M', 129e6],
  ['memory', '129e6', 129e6],
  ['memory', '1E3', 1000],
  ['memory', '1E', 1e18],
  ['memory', '1Ei', 2 ** 60],
  ['pods', '110', 110],
])('reads the %s quantity %s', (name, text, amount) => {
  expect(toResources({ [name]: text })).toEqual({ [name]: amount });
});
