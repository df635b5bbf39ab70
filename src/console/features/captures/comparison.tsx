import type { ReactNode } from 'react';
import { AnswerMessage } from './message.js';
import type { Answer, Diff, Difference } from './model.js';

interface ComparisonProps {
  readonly original: Answer;
  readonly replay: Answer;
  readonly diff: Diff;
}

/** What differs between two responses, and then both, side by side. */
export function Comparison({ original, replay, diff }: ComparisonProps): ReactNode {
  const status = { path: 'Status', from: original.status_code, to: replay.status_code };
  const rows: Difference[] = [
    ...(diff.status_match ? [] : [status]),
    ...diff.body_diff,
    ...diff.headers_diff,
  ];
  return (
    <>
      {rows.length === 0 ? (
        <p>The answers are the same.</p>
      ) : (
        <table className="differences" aria-label="Differences">
          <thead>
            <tr>
              <th scope="col">Where</th>
              <th scope="col">Original</th>
              <th scope="col">Replay</th>
            </tr>
          </thead>
          <tbody className="mono verbatim">
            {rows.map(({ path, from, to }, index) => (
              <tr key={index}>
                <th scope="row">{path}</th>
                <Side className="was" value={from} />
                <Side className="is" value={to} />
              </tr>
            ))}
          </tbody>
        </table>
      )}
      {!diff.body_diff_complete && <p className="muted">The bodies may differ in more places.</p>}
      <div className="side-by-side">
        {Object.entries({ Original: original, Replay: replay }).map(([name, answer]) => (
          <div key={name} className="stack">
            <h3>
              {name}: {answer.status_code}
            </h3>
            <AnswerMessage name={name.toLowerCase()} answer={answer} />
          </div>
        ))}
      </div>
    </>
  );
}

function Side({ className, value }: { className: string; value: unknown }): ReactNode {
  if (value === undefined) return <td className="muted">absent</td>;
  return <td className={className}>{JSON.stringify(value)}</td>;
}
