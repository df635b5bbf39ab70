import { describe, expect, it } from '@jest/globals';
import { Controller, Post, Res } from '@nestjs/common';
import { IdempotencyStore, Idempotent } from '../../src/idempotency/index.js';
import { expectRefusal, expectReplayOf } from './client.js';
import { hostsOn, STORES, type Host } from './host.js';

const OLD = 'o'.repeat(32);
const NEW = 'n'.repeat(32);

@Controller()
@Idempotent({ secret: true })
class TokenController {
  @Post('tokens')
  @Idempotent({ required: true })
  create(@Res({ passthrough: true }) response: any) {
    response.location('/welcome?token=raw-token');
    return { token: 'raw-token' };
  }
}

async function atRest(host: Host) {
  const [record] = await host.app.get(IdempotencyStore).find({ tenantId: 'default', key: 'K' });
  return record.answer!.payload.toString('latin1');
}

describe.each(STORES)('secrets, on the %s store', (store) => {
  const hosts = hostsOn(store);

  it('seal every answer when asked to', async () => {
    const host = await hosts.start({ options: { secrets: [OLD], encrypt: true } });
    const first = await host.send();
    expectReplayOf(first, await host.send());
    expect(await atRest(host)).not.toMatch(new RegExp(`${first.json.id}|content-type`));
    expect((await host.admin('/K')).json.body).toBe(first.text);
  });

  it('rotate, and a record whose secret is gone is refused rather than run', async () => {
    const start = (...secrets: string[]) => hosts.start({ options: { secrets, encrypt: true } });
    const [before, during, after] = [await start(OLD), await start(NEW, OLD), await start(NEW)];
    const first = await before.send();
    expectReplayOf(first, await during.send());
    expectRefusal(await during.send({ body: {} }), 422, 'parameters_mismatch');
    expectRefusal(await after.send(), 503, 'store_unavailable');
    expect(after.logs.join()).toContain('IDEMPOTENCY_SECRETS');
    expectReplayOf(await during.send({ key: 'new' }), await after.send({ key: 'new' }));
    expect(after.runs).toBe(0);
  });

  it('read what was stored before there were any', async () => {
    const first = await (await hosts.start()).send();
    expectReplayOf(
      first,
      await (await hosts.start({ options: { secrets: NEW, encrypt: true } })).send(),
    );
  });

  it('keep a generated key through a rotation', async () => {
    const start = (...secrets: string[]) =>
      hosts.start({ options: { secrets, autoGenerate: true } });
    const first = await (await start(OLD)).send({ key: undefined });
    expectReplayOf(first, await (await start(NEW, OLD)).send({ key: undefined }));
  });

  it('always seal the answer of a secret route, and hide it from admins', async () => {
    const host = await hosts.start({ controllers: [TokenController], options: { secrets: OLD } });
    expectReplayOf(await host.send({ path: '/tokens' }), await host.send({ path: '/tokens' }));
    expect(await atRest(host)).not.toContain('raw-token');
    const shown = await host.admin('/K');
    expect(shown.json).toMatchObject({ body: null, withheld: true });
    expect(shown.text).not.toContain('raw-token');
  });

  it('do not keep the answer of a secret route when there is none to seal it with', async () => {
    const host = await hosts.start({ controllers: [TokenController] });
    expect((await host.send({ path: '/tokens' })).json.token).toBe('raw-token');
    expectRefusal(await host.send({ path: '/tokens' }), 410, 'answer_not_kept');
    expect(await atRest(host)).not.toContain('raw-token');
  });
});
