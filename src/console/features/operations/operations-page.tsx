import './operations.css';
import type { ReactNode } from 'react';
import { hasStatus } from '../../api/http.js';
import { useRead } from '../../api/queries.js';
import { Page } from '../../ui/page.js';
import { TurnedOff } from '../../ui/turned-off.js';
import { DeadMessages } from './dead-messages.js';
import { WORK } from './model.js';
import { UnfinishedWork } from './unfinished-work.js';

export default function OperationsPage(): ReactNode {
  const isOff = hasStatus(useRead(WORK, { query: { limit: 1 } }).error, 404);
  return (
    <Page
      title="Operations"
      trail={['Insight', 'Observability']}
      description="Work that has begun and not ended, and messages that ran out of attempts."
    >
      {isOff ? (
        <TurnedOff title="Idempotency is turned off" feature="idempotency" />
      ) : (
        <>
          <UnfinishedWork />
          <DeadMessages />
        </>
      )}
    </Page>
  );
}
