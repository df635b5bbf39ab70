import { expect, it } from '@jest/globals';
import { StandIns } from '../../../examples/checkout/src/stand-ins/stand-ins.js';
import { compareBooks, type Card, type OrderRow } from './books.js';

/** A paid checkout, and a refunded one whose client has gone. Each call was made twice under one key. */
async function soundBooks() {
  const standIns = new StandIns();
  const { charges, refunds, mails } = standIns;
  const mail = { orderId: 'o', invoice: 1 };
  for (let call = 0; call < 2; call++) {
    await charges.take('c', { orderId: 'o' });
    await mails.take('m', mail);
    await charges.take('s', { orderId: 'u', card: 'stolen' });
    await refunds.take('r', { orderId: 'u' });
  }
  const chargeId = charges.done.get('c')!.id as string;
  const orders: OrderRow[] = [
    {
      id: 'o',
      status: 'paid',
      email: 'k@example.com',
      item: 'book',
      charge_id: chargeId,
      invoice: 1,
    },
    {
      id: 'u',
      status: 'released',
      email: 'gone@example.com',
      item: 'book',
      charge_id: null,
      invoice: null,
    },
  ];
  const answer = { status: 201, text: JSON.stringify({ id: 'o', chargeId, invoice: 1 }) };
  return {
    cards: new Map<string, Card>([
      ['k', 'good'],
      ['gone', 'stolen'],
      ['never-arrived', 'good'],
    ]),
    answers: new Map([['k', [answer]]]),
    products: [{ item: 'book', taken: 1 }],
    ...{ orders, standIns, charges, refunds, mails, mail, answer },
  };
}

it.each<[string, string[], (books: Awaited<ReturnType<typeof soundBooks>>) => unknown]>([
  ['sound books', [], () => undefined],
  ['a reserved order', ['stranded', 'wrongStock'], (b) => (b.orders[1]!.status = 'reserved')],
  ['a good card that was undone', ['wrongEnding'], (b) => b.cards.set('gone', 'good')],
  ['a paid order that was refused', ['wrongEnding'], (b) => (b.answer.status = 402)],
  ['a second order', ['notOneOrder'], (b) => b.orders.push({ ...b.orders[1]!, id: 'p' })],
  ['an answer with another order', ['notOneOrder'], (b) => (b.answer.text = '{"id":"p"}')],
  ['a second charge', ['notOneCharge'], (b) => b.charges.take('d', { orderId: 'o' })],
  ['no charge', ['notOneCharge'], (b) => b.charges.done.clear()],
  ['a refund of a paid order', ['notOneCharge'], (b) => b.refunds.take('q', { orderId: 'o' })],
  ['a second mail', ['notOneMail'], (b) => b.mails.take('n', b.mail)],
  ['no mail', ['notOneMail'], (b) => b.mails.done.clear()],
  ['no refund', ['chargesStanding'], (b) => b.refunds.done.clear()],
  ['a second refund', ['refundedTwice'], (b) => b.refunds.take('q', { orderId: 'u' })],
  ['stock that went back twice', ['wrongStock'], (b) => b.products[0]!.taken--],
  ['a charge for no order', ['strayCharges'], (b) => b.charges.take('c', { orderId: 'p' })],
  ['a rolled-back invoice', ['strayMails'], (b) => b.mails.take('m', { ...b.mail, invoice: 2 })],
  ['two answers', ['severalAnswers'], (b) => b.answers.get('k')!.push(b.answer)],
])('in %s, finds %j', async (_, expected, spoil) => {
  const books = await soundBooks();
  await spoil(books);
  const findings = Object.entries(compareBooks(books));
  expect(findings.filter(([, found]) => found.length > 0).map(([name]) => name)).toEqual(expected);
});
