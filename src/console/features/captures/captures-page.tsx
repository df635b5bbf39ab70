import './captures.css';
import type { ReactNode } from 'react';
import { hasStatus } from '../../api/http.js';
import { useRead } from '../../api/queries.js';
import { DialogButton } from '../../ui/dialog-button.js';
import { Page } from '../../ui/page.js';
import { TurnedOff } from '../../ui/turned-off.js';
import { CaptureList } from './capture-list.js';
import { CAPTURES, type Rule } from './model.js';
import { NewRule, Rules } from './rules.js';

export default function CapturesPage(): ReactNode {
  const rules = useRead<readonly Rule[]>(`${CAPTURES}/rules`);
  const isOff = hasStatus(rules.error, 404);
  const add = (
    <DialogButton title="New rule">{(close) => <NewRule onClose={close} />}</DialogButton>
  );
  return (
    <Page
      title="Request capture"
      trail={['Insight', 'Observability']}
      description="Record calls, without their secrets, and repeat one to test a fix."
      actions={!isOff && add}
    >
      {isOff ? (
        <TurnedOff title="Request capture is turned off" feature="request-capture" />
      ) : (
        <>
          <Rules query={rules} />
          <CaptureList />
        </>
      )}
    </Page>
  );
}
