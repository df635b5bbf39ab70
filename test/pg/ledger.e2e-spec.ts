import { describeLedgerContract } from '../../src/idempotency/testing/index.js';
import { usePostgres } from './support.js';

const scene = usePostgres();

describeLedgerContract('PgLedger', { createLedger: () => scene.ledger() });
