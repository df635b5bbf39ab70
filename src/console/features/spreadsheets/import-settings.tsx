import type { ReactNode } from 'react';
import type { ContentType } from '../../api/types.js';
import type { Option } from '../../forms/inputs.js';
import { humanize } from '../../lib/format.js';
import { Card } from '../../ui/page.js';
import { Table } from '../../ui/table.js';
import type { Import, ImportSettings } from './model.js';

interface SettingsProps {
  readonly type: ContentType;
  readonly settings: ImportSettings;
  readonly onChange: (settings: ImportSettings) => void;
}

/** No field has either name. */
const [UNDECIDED, LEFT_OUT] = ['', '-'];

const optionsOf = (fields: ContentType['fields']): Option[] =>
  fields.map(({ name, label }) => [name, label ?? humanize(name)]);

function Options({ options }: { options: readonly Option[] }): ReactNode {
  return options.map(([value, label]) => (
    <option key={value} value={value}>
      {label}
    </option>
  ));
}

/** Each column of the file, with its first values and the field that it fills. */
export function ColumnMapping({
  type,
  columns,
  settings,
  onChange,
}: SettingsProps & Pick<Import, 'columns'>): ReactNode {
  const written = type.fields.filter(({ relation_type }) => !relation_type?.startsWith('has_'));
  const offered = [
    ...optionsOf(written),
    ...(type.with_draft_publish ? [['_status', 'Status'] as const] : []),
  ];

  const select = ({ header, field, is_known }: Import['columns'][number]): ReactNode => {
    const isChosen = Object.hasOwn(settings.columns, header);
    const value =
      (isChosen ? settings.columns[header] : field) ??
      (isChosen || is_known ? LEFT_OUT : UNDECIDED);
    // The server also knows `id`, and names such as `author.email`.
    const others: Option[] =
      field && !offered.some(([name]) => name === field) ? [[field, field]] : [];
    const choose = (name: string): void =>
      onChange({
        ...settings,
        columns: { ...settings.columns, [header]: name === LEFT_OUT ? null : name },
      });
    return (
      <select
        className="input import-field"
        aria-label={`Field for ${header}`}
        aria-invalid={value === UNDECIDED}
        value={value}
        onChange={({ target }) => choose(target.value)}
      >
        {value === UNDECIDED && <option value={UNDECIDED}>Choose a field</option>}
        <Options options={[...others, ...offered, [LEFT_OUT, 'Leave out']]} />
      </select>
    );
  };
  return (
    <Card title="Columns">
      <Table
        label="Columns"
        rows={columns}
        rowKey={({ header }) => header}
        columns={[
          { title: 'In the file', kind: 'text', cell: ({ header }) => <bdi>{header}</bdi> },
          {
            title: 'First values',
            kind: 'text',
            share: 3,
            cell: ({ sample }) => <bdi className="muted">{sample.filter(Boolean).join(' · ')}</bdi>,
          },
          { title: 'Field', cell: select },
        ]}
      />
    </Card>
  );
}

const IF_CLEAR: Option = ['', 'Where it is clear'];

export function ReadingOptions({ type, settings, onChange }: SettingsProps): ReactNode {
  const select = (
    name: Exclude<keyof ImportSettings, 'columns'>,
    label: string,
    options: Option[],
  ): ReactNode => (
    <label className="field">
      <span className="field-label">{label}</span>
      <select
        className="input"
        aria-label={label}
        value={settings[name]}
        onChange={({ target }) => onChange({ ...settings, [name]: target.value })}
      >
        <Options options={options} />
      </select>
    </label>
  );
  const keys = type.fields.filter(
    ({ unique, field_type }) => unique && !['relation', 'json'].includes(field_type),
  );
  const zones = new Set([
    Intl.DateTimeFormat().resolvedOptions().timeZone,
    'UTC',
    ...Intl.supportedValuesOf('timeZone'),
  ]);
  return (
    <Card title="How to read it" padded>
      <div className="form-row">
        {select('match', 'Update entries by', [['', 'Id, if the file has it'], ...optionsOf(keys)])}
        {select('decimal', 'Decimal mark', [
          IF_CLEAR,
          ['point', 'Point: 1,234.5'],
          ['comma', 'Comma: 1.234,5'],
        ])}
        {select('date_order', 'Order of dates', [
          IF_CLEAR,
          ['dmy', 'Day first: 31/01/2030'],
          ['mdy', 'Month first: 01/31/2030'],
        ])}
        {select('time_zone', 'Time zone', [
          ['', 'As each time says'],
          ...[...zones].map((zone): Option => [zone, zone]),
        ])}
        {select('encoding', 'Encoding of CSV', [
          ['', 'Unicode'],
          ['windows-1252', 'Western European'],
          ['windows-1250', 'Central European'],
          ['windows-1251', 'Cyrillic'],
          ['shift_jis', 'Japanese'],
          ['gb18030', 'Simplified Chinese'],
          ['big5', 'Traditional Chinese'],
          ['euc-kr', 'Korean'],
        ])}
        <label className="field">
          <span className="field-label">Sheet</span>
          <input
            className="input"
            placeholder="The one that fits"
            value={settings.sheet}
            onChange={({ target }) => onChange({ ...settings, sheet: target.value })}
          />
        </label>
      </div>
    </Card>
  );
}
