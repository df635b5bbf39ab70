import { useMutation } from '@tanstack/react-query';
import { FlaskConical, Play } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { describeError } from '../../api/http.js';
import { keptInMemory, keyedCreate } from '../../forms/keyed-create.js';
import { useWorkspace } from '../../session/workspace.js';
import { Button } from '../../ui/button.js';
import { Callout } from '../../ui/callout.js';
import { ConfirmButton } from '../../ui/confirm.js';
import { Card } from '../../ui/page.js';
import { Comparison } from './comparison.js';
import { CAPTURES, type Answer, type Capture, type Diff } from './model.js';

interface Result {
  readonly replay: Answer;
  readonly diff: Diff;
}

export function ReplayCard({ capture }: { capture: Capture }): ReactNode {
  const { api } = useWorkspace();
  const { id, method, url, replay_refusal } = capture;
  const isWrite = method !== 'GET' && method !== 'HEAD';
  const [last, setLast] = useState<Result & { wasReal: boolean }>();
  const [keeper] = useState(keptInMemory);

  const replay = async (wasReal: boolean): Promise<void> => {
    const path = `${CAPTURES}/${id}/replay`;
    // A real run whose answer was lost is asked for again by its key, and not run twice.
    const result = wasReal
      ? await keyedCreate(api, keeper)<Result>(path, { confirm_mutating: true })
      : await api<Result>(path, { method: 'POST', body: { dry_run: true } });
    setLast({ ...result, wasReal });
  };
  const harmless = useMutation({ mutationFn: () => replay(false) });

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
        pending={harmless.isPending}
        onClick={() => harmless.mutate()}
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
          perform={() => replay(true).then(harmless.reset)}
          doneMessage="The request ran"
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
      {harmless.error && <Callout tone="danger" title={describeError(harmless.error)} />}
      {last && isWrite && (
        <Callout
          tone="info"
          title={last.wasReal ? 'It really ran' : 'It was rolled back, and nothing has changed'}
        />
      )}
      {last ? (
        <Comparison original={capture} replay={last.replay} diff={last.diff} />
      ) : (
        <p className="muted">What differs from the recorded answer will be shown here.</p>
      )}
    </Card>
  );
}
