// The kubelet's image service, in front of the runtime's. Like sealos's, it gives an image the name that it has in the
// cluster's registry, but only while that registry answers for it. It tags nothing, and remembers nothing.
import { readFileSync, rmSync } from 'node:fs';
import { createServer } from 'node:http2';
import { buffer } from 'node:stream/consumers';
import { call, frame, IMAGE_SERVICE, imageOf, isFound, requestFor, unframe, withImage } from './cri.mjs';

// The registry checks a bcrypt hash for each request, which takes seconds on a busy machine.
const REGISTRY_TIMEOUT_MS = 20_000;
const UNIMPLEMENTED = '12';
const MANIFEST_TYPES =
  'application/vnd.oci.image.manifest.v1+json, application/vnd.docker.distribution.manifest.v2+json';

const lines = readFileSync('/etc/image-cri-shim.yaml', 'utf8').matchAll(/^(\w+): (.+)$/gm);
const { shim, cri, address, auth } = Object.fromEntries([...lines].map(([, key, value]) => [key, value]));

async function nameInRegistry(name) {
  const [, repository, tag = 'latest'] = /^(?:[^/]*[.:][^/]*\/)?([^:@]+)(?::([^@]+))?/.exec(name) ?? [];
  const response = await fetch(`${address}/v2/${repository}/manifests/${tag}`, {
    method: 'HEAD',
    headers: { accept: MANIFEST_TYPES, authorization: `Basic ${btoa(auth)}`, connection: 'close' },
    signal: AbortSignal.timeout(REGISTRY_TIMEOUT_MS),
  }).catch(() => undefined);
  if (response?.ok) return `${new URL(address).host}/${repository}:${tag}`;
  console.log(
    `${name} is passed on as it is: the registry ${response ? `answers ${response.status}` : 'does not answer'}`,
  );
  return name;
}

async function answer(path, request) {
  if (!path.startsWith(IMAGE_SERVICE)) return { status: UNIMPLEMENTED, error: 'this is only an image service' };
  const method = path.slice(IMAGE_SERVICE.length);
  if (!['ImageStatus', 'PullImage', 'RemoveImage'].includes(method)) return call(cri, path, request);
  const name = imageOf(request);
  const isHeld = method !== 'PullImage' && isFound(await call(cri, `${IMAGE_SERVICE}ImageStatus`, requestFor(name)));
  return call(cri, path, isHeld ? request : withImage(request, await nameInRegistry(name)));
}

const server = createServer().on('stream', async (stream, headers) => {
  // A caller may go away at any point.
  stream.on('error', () => undefined);
  const request = await buffer(stream).catch(() => undefined);
  const { status, error, message } = request ? await answer(headers[':path'], unframe(request)) : {};
  if (stream.destroyed || stream.closed) return;
  stream.respond({ 'content-type': 'application/grpc' }, { waitForTrailers: true });
  stream.on('wantTrailers', () => stream.sendTrailers({ 'grpc-status': status, 'grpc-message': error }));
  stream.end(status === '0' ? frame(message) : undefined);
});
rmSync(shim, { force: true });
server.listen(shim);
