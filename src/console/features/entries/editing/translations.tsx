import { ArrowRight, Check, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useFormContext } from 'react-hook-form';
import { Link, useLocation } from 'react-router';
import { useLocales } from '../../../api/queries.js';
import type { FieldDefinition } from '../../../api/types.js';
import { useAction } from '../../../api/use-action.js';
import { labelOf } from '../../../field-types/field-type.js';
import { ValueInput } from '../../../field-types/index.js';
import { PartContext, useText } from '../../../forms/field.js';
import { localeName } from '../../../lib/format.js';
import { useWorkspace } from '../../../session/workspace.js';
import { Badge } from '../../../ui/badge.js';
import { Button } from '../../../ui/button.js';
import { Callout } from '../../../ui/callout.js';
import { ConfirmButton } from '../../../ui/confirm.js';
import { Card } from '../../../ui/page.js';
import { inLocale, stateOf } from '../locales.js';
import { isHidden, valueOf } from '../model.js';
import { inputName, toData, toValues } from '../values.js';
import { EntryField, type EntryFieldsProps } from './entry-fields.js';
import type { EntryForm } from './use-entry-form.js';
import { writeAsRead, type WorkingCopy } from './working-copy.js';

/** The fields whose source has changed since they were translated. A draft may have caught up. */
function outdatedIn({ type, entry, draft, locale = '' }: WorkingCopy): FieldDefinition[] {
  const names = (draft ?? entry).translations?.[locale]?.outdated_fields ?? [];
  return type.fields.filter(({ name }) => names.includes(name));
}

interface TranslationFieldsProps extends Pick<EntryFieldsProps, 'readOnly' | 'markOf'> {
  readonly copy: WorkingCopy;
  readonly source: WorkingCopy;
}

/** Each localized field, with its source beside it. */
export function TranslationFields({
  copy,
  source,
  readOnly,
  markOf,
}: TranslationFieldsProps): ReactNode {
  const { type, data, path, locale = '' } = copy;
  const from = useLocales().data?.default_locale ?? '';
  const texts = toValues(type, source.data);
  const outdated = outdatedIn(copy);
  return (
    <>
      <div className="translation-row translation-heading">
        <strong>{localeName(from)}</strong>
        <strong>{localeName(locale)}</strong>
      </div>
      {type.fields.map((field) => {
        const part = {
          name: `source/${field.name}`,
          value: texts[inputName(field.name)] ?? '',
          onChange: () => undefined,
        };
        return (
          <div key={field.name} className="translation-row">
            <div className="entry-field">
              <PartContext value={part}>
                <ValueInput
                  name={part.name}
                  label={`${labelOf(field)} in ${localeName(from)}`}
                  field={field}
                  saved={valueOf(source.data, field.name)}
                  readOnly
                />
              </PartContext>
              {!readOnly && part.value && <CopyButton field={field} text={part.value} />}
            </div>
            <EntryField
              {...{ type, data, readOnly }}
              // An empty translation falls back to another locale.
              field={{ ...field, required: false }}
              entryPath={path}
              markOf={() => (
                <>
                  {outdated.includes(field) && <Badge tone="danger">Outdated</Badge>}
                  {markOf?.(field)}
                </>
              )}
            />
          </div>
        );
      })}
      <p className="field-notes">
        Readers get another language for a field that is left empty. The fields that are not shown
        here are the same in every language.
      </p>
    </>
  );
}

/** Starts an empty translation from its source. */
function CopyButton({ field, text }: { field: FieldDefinition; text: string }): ReactNode {
  const { setValue } = useFormContext();
  const name = inputName(field.name);
  if (useText(name)) return null;
  return (
    <Button
      variant="ghost"
      className="translation-copy"
      aria-label={`Copy ${labelOf(field)} to the translation`}
      onClick={() => setValue(name, text)}
    >
      Copy <ArrowRight />
    </Button>
  );
}

export function TranslationNotices({ copy }: { copy: WorkingCopy }): ReactNode {
  const { type, data, source } = copy;
  const { api } = useWorkspace();
  const fields = outdatedIn(copy);
  // Saving a field, even unchanged, tells the server that it matches its source.
  const confirm = useAction(async () => {
    const body = { data: toData(type, toValues({ ...type, fields }, data)) };
    await writeAsRead(api, copy, type.with_draft_publish ? '/draft' : '', { method: 'PUT', body });
    return type.with_draft_publish ? 'Marked as up to date in the draft' : 'Marked as up to date';
  });
  return (
    <>
      {fields.length > 0 && (
        <Callout
          tone="warning"
          title="The source has changed since this was translated"
          action={
            <Button icon={Check} pending={confirm.pending} onClick={() => confirm.run()}>
              Mark as up to date
            </Button>
          }
        >
          Look over {fields.map(labelOf).join(', ')}.
        </Callout>
      )}
      {source && isHidden(source.entry) && (
        <Callout
          tone="info"
          title="Readers see no translation until the entry itself is published"
        />
      )}
    </>
  );
}

export function DeleteTranslationButton({
  copy,
  form,
}: {
  copy: WorkingCopy;
  form: EntryForm;
}): ReactNode {
  const { api } = useWorkspace();
  return (
    <ConfirmButton
      icon={Trash2}
      action="Delete translation"
      consequence={`Readers get another language in place of ${localeName(copy.locale ?? '')}. Revisions keep the text.`}
      perform={async () => {
        await writeAsRead(api, copy, '', { method: 'DELETE' });
        form.unsaved.discard();
      }}
      doneMessage="Translation deleted"
    />
  );
}

/** How far the entry is in each locale. */
export function Translations({ copy }: { copy: WorkingCopy }): ReactNode {
  const location = useLocation();
  const locales = useLocales().data;
  if (!locales || locales.enabled_locales.length < 2) return null;
  return (
    <Card title="Translations">
      <ul className="card-list">
        {locales.enabled_locales.map((tag) => {
          const locale = tag === locales.default_locale ? undefined : tag;
          const { tone, label } = stateOf(copy.entry.translations?.[tag]);
          return (
            <li key={tag}>
              <Link
                className="link"
                to={inLocale(location.pathname, locale)}
                state={location.state as unknown}
                aria-current={locale === copy.locale ? 'page' : undefined}
              >
                {localeName(tag)}
              </Link>
              {locale ? <Badge tone={tone}>{label}</Badge> : <Badge>Source</Badge>}
            </li>
          );
        })}
      </ul>
    </Card>
  );
}
