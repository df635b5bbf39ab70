import { setTimeout as sleep } from 'node:timers/promises';
import { createProvider } from './provider.js';

createProvider(() => sleep(Number(process.env.CHARGE_MS ?? 0))).listen(3100, '127.0.0.1', () =>
  console.log('A stand-in provider is on http://127.0.0.1:3100'),
);
