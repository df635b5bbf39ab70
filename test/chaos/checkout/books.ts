import type { StandIns } from '../../../examples/checkout/src/stand-ins/stand-ins.js';
import { compareAnswers, keysWhere, type Answers } from '../comparison.js';

export interface OrderRow {
  id: string;
  email: string;
  charge_id: string | null;
  invoice: number | null;
}

/** Compares the shop's orders with its clients' answers and the records of both stand-ins. */
export function compareBooks(
  answers: Answers,
  orders: OrderRow[],
  { charges, mails }: Pick<StandIns, 'charges' | 'mails'>,
) {
  const ordersOf = indexBy(orders, 'email');
  const chargesOf = indexBy([...charges.done.values()], 'orderId');
  const mailsOf = indexBy([...mails.done.values()], 'to');
  const byId = new Map<unknown, OrderRow>(orders.map((order) => [order.id, order]));

  /** The acknowledged keys for which there isn't just one such thing, that of their answer. */
  const withoutOne = (find: (answer: any, email: string) => boolean[]) =>
    keysWhere(answers, ({ status, text }, key) => {
      if (status >= 300) return false;
      const found = find(JSON.parse(text), `${key}@example.com`);
      return found.length !== 1 || !found[0];
    });
  return {
    notOneOrder: withoutOne(({ id, chargeId, invoice }, email) =>
      ordersOf(email).map((o) => o.id === id && o.charge_id === chargeId && o.invoice === invoice),
    ),
    notOneCharge: withoutOne(({ id, chargeId }) => chargesOf(id).map((c) => c.id === chargeId)),
    notOneMail: withoutOne(({ id }, email) => mailsOf(email).map((mail) => mail.orderId === id)),
    // Calls, since a stand-in does nothing for a second order under an old key.
    strayCharges: charges.calls
      .filter(({ orderId }) => !byId.has(orderId))
      .map(({ orderId }) => `order ${orderId}`),
    // Each attempt to confirm draws an invoice number, and only the one that committed is kept.
    strayMails: mails.calls
      .filter(({ orderId, invoice }) => byId.get(orderId)?.invoice !== invoice)
      .map(({ invoice }) => `invoice ${invoice}`),
    ...compareAnswers(answers),
  };
}

function indexBy<Row>(rows: Row[], column: keyof Row) {
  const index = new Map<unknown, Row[]>();
  for (const row of rows) index.set(row[column], [...(index.get(row[column]) ?? []), row]);
  return (value: unknown) => index.get(value) ?? [];
}
