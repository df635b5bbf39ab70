import { afterAll, expect, it } from '@jest/globals';
import { TestType } from '../content/support.js';
import { ok } from '../support/api-client.js';
import { useCms } from '../support/cms-suite.js';
import { eventually } from '../support/waiting.js';
import { DocumentedReceiver } from './documented-receiver.js';
import { Subscriber, TO_LOOPBACK } from './subscriber.js';

let subscriber: Subscriber;
let receiver: DocumentedReceiver;

afterAll(() => Promise.all([subscriber?.stop(), receiver?.stop()]));
const suite = useCms('postgres', { env: TO_LOOPBACK });

it("the docs' receiver acts once on a delivery whose answer is lost, and on no forgery", async () => {
  subscriber = await Subscriber.start();
  const { secret } = await subscriber.subscribe(suite.root);
  receiver = await DocumentedReceiver.start(await suite.host.create(), secret);
  const replayed: unknown[] = [];
  subscriber.answer = async (response, request) => {
    const { status, headers } = await receiver.forward(request);
    if (replayed.push(headers['idempotency-replayed']) === 1) response.destroy();
    else response.writeHead(status).end();
  };
  const type = await TestType.define(suite.root);
  await type.add({ title: 'x'.repeat(300_000) });
  await eventually(async () =>
    expect((await ok(suite.root.get(subscriber.path))).health).toMatchObject({
      pending: 0,
      dead: 0,
    }),
  );
  expect(replayed.slice(0, 2)).toEqual(['false', 'true']);

  const [first] = subscriber.requests as [(typeof subscriber.requests)[0]];
  const rekeyed = { ...first, headers: { ...first.headers, 'idempotency-key': 'another' } };
  expect((await receiver.forward(rekeyed)).status).toBe(204);
  const forged = { ...first, text: first.text.replace(first.body.id, 'forged') };
  expect((await receiver.forward(forged)).status).toBe(401);
  expect(await receiver.actedOn()).toEqual([first.body]);
}, 300_000);
