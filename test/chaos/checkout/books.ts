import type { StandIns } from '../../../examples/checkout/src/stand-ins/stand-ins.js';
import { keysWhere, type Answers } from '../comparison.js';

/** How a checkout with each card must end. */
const ENDINGS = {
  good: { status: 201, order: 'paid' },
  declined: { status: 402, order: 'released' },
  stolen: { status: 422, order: 'released' },
};

export type Card = keyof typeof ENDINGS;

export interface OrderRow {
  id: string;
  status: string;
  email: string;
  item: string;
  charge_id: string | null;
  invoice: number | null;
}

export interface Books {
  /** The card of each key that was sent, answered or not. */
  cards: Map<string, Card>;
  answers: Answers;
  orders: OrderRow[];
  /** How much of each product's stock is gone. */
  products: { item: string; taken: number }[];
  standIns: Pick<StandIns, 'charges' | 'refunds' | 'mails'>;
}

const keyOf = ({ email }: OrderRow) => email.split('@')[0]!;

/** Compares the shop's orders and stock with its clients' answers and the stand-ins' records. */
export function compareBooks({ cards, answers, orders, products, standIns }: Books) {
  const { charges, refunds, mails } = standIns;
  const byId = new Map<unknown, OrderRow>(orders.map((order) => [order.id, order]));
  const ordersOf = indexBy(orders, keyOf);
  const holding = indexBy(orders, ({ item, status }) => status !== 'released' && item);
  const standingOf = indexBy(standingCharges(standIns), ({ orderId }) => orderId);
  const refundsOf = indexBy([...refunds.done.values()], ({ orderId }) => orderId);
  const mailsOf = indexBy([...mails.done.values()], ({ orderId }) => orderId);

  const keys = (status: string, broken: (order: OrderRow) => boolean) =>
    orders.filter((order) => order.status === status && broken(order)).map(keyOf);
  const endingOf = (key: string) => ENDINGS[cards.get(key)!];
  const hasItsOrder = ({ status, text }: { status: number; text: string }, key: string) => {
    const [order] = ordersOf(key);
    if (!order || status >= 300) return order !== undefined;
    const { id, chargeId, invoice } = JSON.parse(text);
    return order.id === id && order.charge_id === chargeId && order.invoice === invoice;
  };
  return {
    stranded: keys('reserved', () => true),
    wrongEnding: [
      ...['paid', 'released'].flatMap((end) => keys(end, (o) => endingOf(keyOf(o)).order !== end)),
      ...keysWhere(answers, ({ status }, key) => status !== endingOf(key).status),
    ],
    // A key that was never answered may have had no effect.
    notOneOrder: [...cards.keys()].filter(
      (key) => ordersOf(key).length > 1 || answers.get(key)?.some((one) => !hasItsOrder(one, key)),
    ),
    notOneCharge: keys('paid', ({ id, charge_id }) => {
      const standing = standingOf(id);
      return standing.length !== 1 || standing[0]!.id !== charge_id;
    }),
    notOneMail: keys('paid', ({ id }) => mailsOf(id).length !== 1),
    chargesStanding: keys('released', ({ id }) => standingOf(id).length > 0),
    refundedTwice: keys('released', ({ id }) => refundsOf(id).length > 1),
    wrongStock: products
      .filter(({ item, taken }) => taken !== holding(item).length)
      .map(({ item }) => item),
    // Calls, since a stand-in does nothing for a second order under an old key.
    strayCharges: charges.calls
      .filter(({ orderId }) => !byId.has(orderId))
      .map(({ orderId }) => `order ${orderId}`),
    // Each attempt to confirm draws an invoice number, and only the one that committed is kept.
    strayMails: mails.calls
      .filter(({ orderId, invoice }) => byId.get(orderId)?.invoice !== invoice)
      .map(({ invoice }) => `invoice ${invoice}`),
    severalAnswers: keysWhere(answers, (_, key) => answers.get(key)!.length > 1),
  };
}

export function countBooks({ answers, orders, standIns }: Omit<Books, 'cards' | 'products'>) {
  const { charges, refunds, mails } = standIns;
  const ended = orders.filter(({ status }) => status !== 'reserved');
  return {
    Paid: ended.filter(({ status }) => status === 'paid').length,
    Declined: [...charges.done.values()].filter(({ status }) => status === 'declined').length,
    Refunded: refundedCharges(standIns).size,
    'Ended with no client': ended.filter((order) => !answers.has(keyOf(order))).length,
    'Calls to charge': charges.calls.length,
    'Calls to refund': refunds.calls.length,
    'Calls to mail': mails.calls.length,
  };
}

/** The charges that were approved, and have not been refunded. */
export function standingCharges(standIns: Books['standIns']) {
  const refunded = refundedCharges(standIns);
  const charges = [...standIns.charges.done.values()];
  return charges.filter(({ id, status }) => status === 'approved' && !refunded.has(id));
}

function refundedCharges({ refunds }: Books['standIns']) {
  return new Set([...refunds.done.values()].flatMap(({ chargeIds }) => chargeIds));
}

function indexBy<Row>(rows: Row[], valueOf: (row: Row) => unknown) {
  const index = new Map<unknown, Row[]>();
  for (const row of rows) {
    if (!index.get(valueOf(row))?.push(row)) index.set(valueOf(row), [row]);
  }
  return (value: unknown) => index.get(value) ?? [];
}
