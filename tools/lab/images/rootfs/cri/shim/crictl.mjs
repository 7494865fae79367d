// sealos's images bring crictl. This one has only `inspecti` and `pull`, and prints only errors.
import { parseArgs } from 'node:util';
import { call, IMAGE_SERVICE, isFound, requestFor } from './cri.mjs';

const text = { type: 'string' };
const options = {
  'image-endpoint': { ...text, short: 'i' },
  'runtime-endpoint': { ...text, short: 'r' },
  timeout: text,
};
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const [command, name] = positionals;
const method = { inspecti: 'ImageStatus', pull: 'PullImage' }[command];
if (!method) fail(`the lab's crictl has no ${command}`);

const socket = (values['image-endpoint'] ?? '/var/run/image-cri-shim.sock').replace('unix://', '');
const reply = await call(socket, IMAGE_SERVICE + method, requestFor(name));
if (reply.status !== '0') fail(decodeURIComponent(reply.error));
if (command === 'inspecti' && !isFound(reply)) fail(`no such image "${name}" present`);

function fail(message) {
  console.error(message);
  process.exit(1);
}
