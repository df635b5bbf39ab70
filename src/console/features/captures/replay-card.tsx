import { FlaskConical, Play } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useAction } from '../../api/use-action.js';
import type { Schemas } from '../../api/types.js';
import { useWorkspace } from '../../session/workspace.js';
import { Button } from '../../ui/button.js';
import { Callout } from '../../ui/callout.js';
import { ConfirmButton } from '../../ui/confirm.js';
import { Card } from '../../ui/page.js';
import { Comparison } from './comparison.js';
import { CAPTURES, type Capture } from './model.js';

type Result = Schemas['ReplayResultDto'];

export function ReplayCard({ capture }: { capture: Capture }): ReactNode {
  const { api } = useWorkspace();
  const { id, method, url, replay_refusal } = capture;
  const isWrite = method !== 'GET' && method !== 'HEAD';
  const [last, setLast] = useState<Result & { wasReal: boolean }>();

  const replay = async (wasReal: boolean): Promise<void> => {
    setLast(undefined);
    const result = await api<Result>(`${CAPTURES}/${id}/replay`, {
      method: 'POST',
      body: wasReal ? { confirm_mutating: true } : { dry_run: true },
      repeatable: !wasReal,
    });
    setLast({ ...result, wasReal });
  };
  const harmless = useAction(() => replay(false));

  if (replay_refusal)
    return (
      <Callout tone="info" title="No replay">
        {replay_refusal}
      </Callout>
    );
  const actions = (
    <div className="row">
      <Button
        variant="primary"
        icon={isWrite ? FlaskConical : Play}
        pending={harmless.pending}
        onClick={() => harmless.run()}
      >
        {isWrite ? 'Dry run' : 'Replay'}
      </Button>
      {isWrite && (
        <ConfirmButton
          icon={Play}
          action="Run again"
          consequence={
            <>
              <code className="verbatim">
                {method} {url}
              </code>{' '}
              <strong>really runs</strong>, and repeats whatever it did.
            </>
          }
          perform={() => replay(true)}
        />
      )}
    </div>
  );
  return (
    <Card
      title="Replay"
      description="It goes to this server, as you and with no key."
      actions={actions}
      padded
    >
      {last && isWrite && <Outcome status={last.replay.status_code} wasReal={last.wasReal} />}
      {last ? (
        <Comparison original={capture} replay={last.replay} diff={last.diff} />
      ) : (
        <p className="muted">What differs from the recorded response will be shown here.</p>
      )}
    </Card>
  );
}

function Outcome({ status, wasReal }: { status: number; wasReal: boolean }): ReactNode {
  if (status >= 400) {
    const verb = status >= 500 ? 'failed' : 'was refused';
    return <Callout tone="danger" title={`It ${verb} with ${status}, and nothing has changed`} />;
  }
  const title = wasReal ? 'It really ran' : 'It was rolled back, and nothing has changed';
  return <Callout tone="info" title={title} />;
}
