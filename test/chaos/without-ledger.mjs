// Preloaded into the servers of the control run. The product has no setting that does this.
import { cmsIdempotencyOptions } from '../../dist/cms/receipts/idempotency-options.js';

const { useFactory } = cmsIdempotencyOptions;
cmsIdempotencyOptions.useFactory = async (...providers) => ({
  ...(await useFactory(...providers)),
  receipts: undefined,
});
