import type { ReactNode } from 'react';
import type { Query } from '../../api/queries.js';
import { formatCount, humanize, plural } from '../../lib/format.js';
import { Callout } from '../../ui/callout.js';
import { Card } from '../../ui/page.js';
import { ErrorState, Loading } from '../../ui/states.js';
import { Table } from '../../ui/table.js';
import type { Import } from './model.js';

/** The server's advice names the API's options, and this page has a control for each. */
const ADVICE: readonly (readonly [RegExp, string])[] = [
  [/send decimal=.*/, 'choose the decimal mark above'],
  [/send date_order=.*/, 'choose the order of dates above'],
  [/send one, as in time_zone=.*/, 'choose one above'],
  [/send its encoding.*/, 'choose its encoding above'],
  [/send match=(.*)/, 'choose to update entries by $1 above'],
  [/send another match, or columns=.*/, 'leave that column out to create entries'],
  [/name it .*, or leave it out with columns=.*/, 'choose its field above, or leave it out'],
  [/name one with sheet$/, 'name one above'],
];

const inPageWords = (message: string): string =>
  ADVICE.reduce((text, [advice, words]) => text.replace(advice, words), message);

/** An import's progress, and then what it has done or what is in its way. */
export function ImportReport({ query }: { query: Query<Import> }): ReactNode {
  const report = query.data;
  if (!report) return query.isError ? <ErrorState query={query} /> : <Loading />;
  const { state, dry_run, created, updated, unchanged, errors } = report;
  const counts = `${formatCount(created)} new, ${formatCount(updated)} updated, ${formatCount(unchanged)} unchanged.`;
  if (state === 'done') {
    return (
      <Callout
        tone="info"
        title={dry_run ? 'Every row passes. Nothing is written yet.' : 'The import is done.'}
      >
        {counts}
      </Callout>
    );
  }
  if (state !== 'refused') return <Progress report={report} />;

  const hasWritten = created + updated > 0;
  return (
    <>
      <Callout
        tone="danger"
        title={hasWritten ? 'The import stopped part of the way.' : 'Nothing was written.'}
      >
        {hasWritten ? counts : 'Correct the file and choose it again, or change how it is read.'}
      </Callout>
      <Card title={errors.length < 100 ? plural(errors.length, 'problem') : 'The first problems'}>
        <Table
          label="Problems"
          rows={[...errors.entries()]}
          rowKey={([at]) => String(at)}
          columns={[
            { title: 'Row', kind: 'number', cell: ([, { row }]) => row ?? '–' },
            {
              title: 'Problem',
              kind: 'prose',
              cell: ([, { message }]) => <bdi>{inPageWords(message)}</bdi>,
            },
          ]}
        />
      </Card>
    </>
  );
}

function Progress({ report: { state, processed, total, dry_run } }: { report: Import }): ReactNode {
  const step = state === 'waiting' ? 'Waiting for its turn' : humanize(state);
  return (
    <Card padded>
      <p>
        <strong role="status">{step}</strong>
        {total !== null && ` ${formatCount(processed)} of ${plural(total, 'row')}`}
      </p>
      <progress
        className="import-progress"
        aria-label={step}
        value={total ? processed / total : undefined}
      />
      {!dry_run && <p className="muted">The import goes on if you leave this page.</p>}
    </Card>
  );
}
