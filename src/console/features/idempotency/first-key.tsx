import { Copy, Terminal } from 'lucide-react';
import type { ReactNode } from 'react';
import { ADMIN_API } from '../../api/http.js';
import { readTokens } from '../../session/tokens.js';
import { useWorkspace } from '../../session/workspace.js';
import { Button } from '../../ui/button.js';
import { CodeBlock, copyAndTell } from '../../ui/code-block.js';
import { EmptyState } from '../../ui/states.js';

/** What the key list shows while it is empty: a command that makes the first key. */
export function FirstKey(): ReactNode {
  const { user, tenantId } = useWorkspace();
  const command = [
    `curl -i ${location.origin}${ADMIN_API}/schemas`,
    '-H "Authorization: Bearer $TOKEN"',
    ...(tenantId === user.tenant_id ? [] : [`-H 'X-Tenant-ID: ${tenantId}'`]),
    `-H 'Idempotency-Key: my-first-key'`,
    `-H 'Content-Type: application/json'`,
    `-d '{"name":"retry_demo","fields":[{"name":"title","field_type":"text"}]}'`,
  ].join(' \\\n  ');

  const copyWithToken = (button: HTMLElement): void =>
    void copyAndTell(command.replace('$TOKEN', readTokens()?.access ?? ''), button);
  return (
    <EmptyState
      icon={Terminal}
      title="No keys yet"
      action={
        <div className="stack">
          <CodeBlock label="command" text={command} />
          <div>
            <Button icon={Copy} onClick={({ currentTarget }) => copyWithToken(currentTarget)}>
              Copy with my token
            </Button>
          </div>
        </div>
      }
    >
      Run this twice. The first run defines a content type, <code>retry_demo</code>; the second is
      answered from the store.
    </EmptyState>
  );
}
