import type { ReactNode } from 'react';
import { indentJson } from '../../lib/json.js';
import { CodeBlock } from '../../ui/code-block.js';
import { Facts } from '../../ui/page.js';
import type { Answer, BodyState, Headers } from './model.js';

const NOTES: Record<BodyState, string | undefined> = {
  whole: undefined,
  cut: 'Only the first 64 KiB were kept.',
  redacted: 'Secrets were redacted.',
  omitted: 'The body was not kept.',
};

interface MessageProps {
  /** Such as "request". */
  readonly name: string;
  readonly headers: Headers;
  readonly body: string | null;
  readonly state: BodyState;
}

/** The body and the headers of a request or a response. */
export function Message({ name, headers, body, state }: MessageProps): ReactNode {
  const note = NOTES[state] ?? (body ? undefined : 'The body is empty.');
  return (
    <>
      {note && <p className="muted">{note}</p>}
      {body && <CodeBlock label={`${name} body`} text={indentJson(body)} original={body} />}
      <details>
        <summary>Headers</summary>
        <div className="mono">
          <Facts facts={Object.entries(headers)} />
        </div>
      </details>
    </>
  );
}

export function AnswerMessage({ name, answer }: { name: string; answer: Answer }): ReactNode {
  const { response_headers, response_body, response_body_state } = answer;
  return (
    <Message
      name={name}
      headers={response_headers}
      body={response_body}
      state={response_body_state}
    />
  );
}
