import { setTimeout as sleep } from 'node:timers/promises';
import { StandIns } from './stand-ins.js';

const port = Number(process.env.PORT ?? 3100);
const chargeMs = Number(process.env.CHARGE_MS ?? 0);

const { charges, refunds, mails, server } = new StandIns();
charges.beforeAnswer = (call) => {
  console.log('Charge', call);
  return sleep(chargeMs);
};
refunds.beforeAnswer = (call) => console.log('Refund', call);
mails.beforeAnswer = (call) => console.log('Mail', call);
server.listen(port, '127.0.0.1', () => console.log(`Stand-ins on http://127.0.0.1:${port}`));
