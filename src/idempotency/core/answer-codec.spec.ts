import { describe, expect, it } from '@jest/globals';
import { AnswerCodec } from './answer-codec.js';
import { Keyring } from './keyring.js';

const id = { tenantId: 'tenant', userId: 'user', key: 'key' };
const content = {
  headers: [
    ['link', '<https://a.test>'],
    ['link', 'café'],
  ] as const,
  body: Buffer.of(0, 10, 255),
};
const codec = new AnswerCodec(new Keyring(['s'.repeat(32)]), true);

describe('AnswerCodec', () => {
  it.each([
    [
      'in the clear',
      'AQEAAAAgbGluazo8aHR0cHM6Ly9hLnRlc3Q+Cmxpbms6Y2Fm6QoACv8=',
      { kind: 'kept', content, secret: false },
    ],
    [
      'sealed',
      'AQdrNzBuTVAwbEU2W/vyXpHKiOrpHzW/jWkq74WGJz5NU4EOiiZZZE535J0gv0oilboLLgpUFSGabsPq5YScey4jOwmLVSPmWnQo8Wo=',
      { kind: 'kept', content, secret: true },
    ],
    ['that was not kept', 'AQA=', { kind: 'not_kept', secret: false }],
  ])('opens a payload of version 1 %s', (_, payload, decoded) => {
    const stored = { status: 201, payload: Buffer.from(payload, 'base64') };
    expect(codec.decode(id, stored)).toEqual(decoded);
  });

  it('opens a sealed answer only for its own caller, key and status', () => {
    const stored = codec.encode(id, { status: 201, content }, false);
    expect(codec.decode(id, stored)).toEqual({ kind: 'kept', content, secret: false });
    for (const other of [{ tenantId: 'x' }, { userId: 'x' }, { key: 'x' }]) {
      expect(codec.decode({ ...id, ...other }, stored).kind).toBe('unreadable');
    }
    expect(codec.decode(id, { ...stored, status: 200 }).kind).toBe('unreadable');
  });

  it('opens no sealed answer that was changed or cut', () => {
    const { payload } = codec.encode(id, { status: 201, content }, true);
    for (let index = 1; index < payload.length; index++) {
      const changed = Buffer.from(payload);
      changed[index] ^= 4;
      for (const damaged of [changed, payload.subarray(0, index)]) {
        expect(codec.decode(id, { status: 201, payload: damaged }).kind).toBe('unreadable');
      }
    }
  });
});
