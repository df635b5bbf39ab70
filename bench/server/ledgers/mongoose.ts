import mongoose from 'mongoose';
import type { OpenOrders } from '../protocol.js';

interface Entry {
  MongoLedger: new (connection: mongoose.Connection) => object;
}

export const open: OpenOrders = async (url, withLedger, dist) => {
  const connection = await mongoose.createConnection(url, { maxPoolSize: 10 }).asPromise();
  const schema = new mongoose.Schema({ reference: { type: String, unique: true }, total: Number });
  const orders = connection.model('Order', schema);
  await orders.init();
  const { MongoLedger } = (await import(`${dist.href}mongoose/index.js`)) as Entry;
  return {
    ledger: withLedger ? new MongoLedger(connection) : undefined,
    insert: (reference) => orders.create({ reference, total: 4200 }),
    read: async (reference) => (await orders.findOne({ reference }).lean())?.reference ?? undefined,
    count: () => orders.countDocuments(),
  };
};
