import './captures.css';
import { Terminal, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useNavigate, useParams } from 'react-router';
import { route } from '../../api/client.js';
import { useCallers, useRead } from '../../api/queries.js';
import { PATHS } from '../../app/paths.js';
import { useWorkspace } from '../../session/workspace.js';
import { Button } from '../../ui/button.js';
import { copyAndTell } from '../../ui/code-block.js';
import { ConfirmButton } from '../../ui/confirm.js';
import { Card, Facts, Page } from '../../ui/page.js';
import { Loaded } from '../../ui/states.js';
import { StatusBadge } from '../../ui/status-badge.js';
import { FullTime } from '../../ui/time.js';
import { curlOf } from './curl.js';
import { AnswerMessage, Message } from './message.js';
import { CAPTURES, type Capture } from './model.js';
import { ReplayCard } from './replay-card.js';
import { Sender } from './sender.js';

export default function CapturePage(): ReactNode {
  const { id = '' } = useParams();
  const query = useRead<Capture>(CAPTURES + route`/${id}`);
  return (
    <Page
      title="Captured request"
      trail={['Insight', 'Observability', { label: 'Request capture', to: PATHS.captures }]}
      actions={query.data && <Actions capture={query.data} />}
    >
      <Loaded query={query}>{(capture) => <Details key={capture.id} capture={capture} />}</Loaded>
    </Page>
  );
}

function Actions({ capture }: { capture: Capture }): ReactNode {
  const { api, tenantId } = useWorkspace();
  const navigate = useNavigate();
  const copy = (button: HTMLElement): void =>
    void copyAndTell(curlOf(capture, location.origin, tenantId), button);
  return (
    <>
      {/^(whole|redacted)$/.test(capture.request_body_state) && (
        <Button icon={Terminal} onClick={({ currentTarget }) => copy(currentTarget)}>
          Copy as curl
        </Button>
      )}
      <ConfirmButton
        icon={Trash2}
        action="Delete capture"
        consequence="The recording goes. What the request did stays."
        perform={() => api(`${CAPTURES}/${capture.id}`, { method: 'DELETE' })}
        doneMessage="Capture deleted"
        leave={() => navigate(PATHS.captures)}
      />
    </>
  );
}

function Details({ capture }: { capture: Capture }): ReactNode {
  const { method, url, user_id, request_headers, request_body, request_body_state } = capture;
  const callers = useCallers();
  return (
    <>
      <Card padded>
        <Facts
          facts={[
            ['Request', <code key="request">{`${method} ${url}`}</code>],
            ['Status', <StatusBadge key="status" status={capture.status_code} />],
            ['Took', `${capture.duration_ms} ms`],
            ['By', <Sender key="by" id={user_id} callers={callers} />],
            ['Key', capture.idempotency_key ?? 'None'],
            ['Captured', <FullTime key="captured" time={capture.captured_at} />],
            ['Expires', <FullTime key="expires" time={capture.expires_at} />],
          ]}
        />
      </Card>
      <ReplayCard capture={capture} />
      {!capture.withheld && (
        <div className="side-by-side">
          <Card title="Request" padded>
            <Message
              name="request"
              headers={request_headers}
              body={request_body}
              state={request_body_state}
            />
          </Card>
          <Card title="Answer" padded>
            <AnswerMessage name="answer" answer={capture} />
          </Card>
        </div>
      )}
    </>
  );
}
