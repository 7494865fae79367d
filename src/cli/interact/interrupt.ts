const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

/**
 * Calls `stop` at the first signal, and `stopAtOnce` at a later one. Returns the function that stops listening.
 * A terminal that closes may send SIGHUP twice, from the shell and from the kernel, so SIGHUP never stops at once.
 */
export function onInterrupt(stop: () => void, stopAtOnce: () => void): () => void {
  let isStopping = false;
  const listener = (signal: NodeJS.Signals): void => {
    if (!isStopping) stop();
    else if (signal !== 'SIGHUP') stopAtOnce();
    isStopping = true;
  };
  for (const signal of SIGNALS) process.on(signal, listener);
  return () => {
    for (const signal of SIGNALS) process.off(signal, listener);
  };
}
