// Preloaded into the servers of the control run. The product has no setting that does this.
import { cmsIdempotencyOptions } from '../../dist/cms/receipts/idempotency-options.js';
import { OutboxHost, outboxProviders } from '../../dist/idempotency/nest/outbox.providers.js';

let receipts;

const { useFactory } = cmsIdempotencyOptions;
cmsIdempotencyOptions.useFactory = async (...providers) => {
  const options = await useFactory(...providers);
  ({ receipts } = options);
  return { ...options, receipts: undefined };
};

// The server doesn't start without an outbox, so that alone keeps the ledger.
const host = outboxProviders.find(({ provide }) => provide === OutboxHost);
const hostOf = host.useFactory;
host.useFactory = (_options, settings) => hostOf({ receipts }, settings);
