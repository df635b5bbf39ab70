import type { ReactNode } from 'react';
import { formatCount, plural } from '../../lib/format.js';
import { indentJson } from '../../lib/json.js';
import { Callout } from '../../ui/callout.js';
import { CodeBlock } from '../../ui/code-block.js';
import { Facts } from '../../ui/page.js';
import type { KeyDetail } from './model.js';

/** A page gets slow with megabytes of text in it. */
const MAX_SHOWN_CHARACTERS = 200_000;

export function StoredAnswer({ detail }: { detail: KeyDetail }): ReactNode {
  if (!detail.completed) {
    return (
      <Callout tone="info" title="The first request is still running">
        Its answer will appear here. Until then, a repeat waits or gets 409.
      </Callout>
    );
  }
  const headers = Object.entries(detail.headers).flatMap(([name, values]) =>
    [values].flat().map((value) => [name, value] as const),
  );
  return (
    <>
      <h3>Headers</h3>
      {headers.length ? (
        <div className="mono">
          <Facts facts={headers} />
        </div>
      ) : (
        <p className="muted">None to show.</p>
      )}
      <h3>Body</h3>
      <Body detail={detail} />
    </>
  );
}

function Body({ detail: { body, body_encoding, withheld } }: { detail: KeyDetail }): ReactNode {
  if (withheld) {
    return (
      <Callout tone="info" title="The body is withheld">
        It holds a secret, or something that your role may not read. Its own caller still gets it on
        a replay.
      </Callout>
    );
  }
  if (typeof body !== 'string') {
    return (
      <Callout tone="warning" title="The body was not kept">
        A repeat runs nothing and gets 410.
      </Callout>
    );
  }
  if (body === '') return <p className="muted">The body is empty.</p>;
  if (body_encoding === 'base64') {
    return <Callout tone="info" title={`Binary body, ${plural(atob(body).length, 'byte')}`} />;
  }
  if (body.length <= MAX_SHOWN_CHARACTERS) {
    return <CodeBlock label="body" text={indentJson(body)} original={body} />;
  }
  return (
    <>
      <p className="muted">
        The first {formatCount(MAX_SHOWN_CHARACTERS)} characters. Copy it to get the whole.
      </p>
      <CodeBlock
        label="body"
        text={indentJson(body).slice(0, MAX_SHOWN_CHARACTERS)}
        original={body}
      />
    </>
  );
}
