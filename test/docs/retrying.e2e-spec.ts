import { readFileSync } from 'node:fs';
import { expect, it } from '@jest/globals';
import { ok } from '../support/api-client.js';
import { useCms } from '../support/cms-suite.js';
import { PASSWORD, ROOT_EMAIL } from '../support/cms-process.js';
import { TcpProxy } from '../support/tcp-proxy.js';
import { eventually } from '../support/waiting.js';

const suite = useCms('sqlite');

it("the docs' retrying client makes one entry when its first answer is lost", async () => {
  const code = /^```js$(.*?)^```$/ms.exec(readFileSync('docs/module/requests.md', 'utf8'))![1];
  const sendOnce = new Function(`${code}; return sendOnce;`)();
  const { root, cms } = suite;
  await ok(
    root.post('/api/admin/schemas', {
      name: 'note',
      fields: [{ name: 'text', field_type: 'text' }],
    }),
  );
  const { token } = await ok(
    cms.anonymous.post('/api/admin/auth/login', { email: ROOT_EMAIL, password: PASSWORD }),
  );
  const notes = () => ok(root.get('/api/v1/content/note'));

  const proxy = await TcpProxy.start(Number(new URL(cms.apiUrl).port));
  proxy.dropReplies = true;
  const url = `http://127.0.0.1:${proxy.port}/api/v1/content/note`;
  const sending = sendOnce(url, token, { data: { text: 'once' } });
  await eventually(async () => expect(await notes()).toHaveLength(1));
  proxy.cut();
  proxy.dropReplies = false;

  const { status, body } = await sending;
  await proxy.stop();
  expect([status, await notes()]).toEqual([201, [JSON.parse(body)]]);
});
