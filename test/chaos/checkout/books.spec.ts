import { expect, it } from '@jest/globals';
import { StandIn } from '../../../examples/checkout/src/stand-ins/stand-ins.js';
import { compareBooks } from './books.js';

/** One checkout, whose charge and mail were each asked for twice under one key. */
async function soundBooks() {
  const [charges, mails] = [new StandIn(), new StandIn()];
  const mail = { to: 'k@example.com', orderId: 'o', invoice: 1 };
  await charges.take('c', { orderId: 'o' });
  const { id: chargeId } = await charges.take('c', { orderId: 'o' });
  await Promise.all([mails.take('m', mail), mails.take('m', mail)]);
  const text = JSON.stringify({ id: 'o', chargeId, invoice: 1 });
  const orders = [{ id: 'o', email: mail.to, charge_id: chargeId as string | null, invoice: 1 }];
  return { answers: new Map([['k', [{ status: 201, text }]]]), orders, charges, mails, mail };
}

it.each<[string, string[], (books: Awaited<ReturnType<typeof soundBooks>>) => unknown]>([
  ['sound books', [], () => undefined],
  ['a second order', ['notOneOrder'], (b) => b.orders.push({ ...b.orders[0]!, id: 'p' })],
  ['an unconfirmed order', ['notOneOrder'], (b) => (b.orders[0]!.charge_id = null)],
  ['a second charge', ['notOneCharge'], (b) => b.charges.take('d', { orderId: 'o' })],
  ['no charge', ['notOneCharge'], (b) => b.charges.done.clear()],
  ['a second mail', ['notOneMail'], (b) => b.mails.take('n', b.mail)],
  ['no mail', ['notOneMail'], (b) => b.mails.done.clear()],
  ['a charge for no order', ['strayCharges'], (b) => b.charges.take('c', { orderId: 'p' })],
  ['a rolled-back invoice', ['strayMails'], (b) => b.mails.take('m', { ...b.mail, invoice: 2 })],
])('in %s, finds %j', async (_, expected, spoil) => {
  const books = await soundBooks();
  await spoil(books);
  const findings = Object.entries(compareBooks(books.answers, books.orders, books));
  expect(findings.filter(([, found]) => found.length > 0).map(([name]) => name)).toEqual(expected);
});
