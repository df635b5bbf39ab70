import { keepPreviousData, useQuery } from '@tanstack/react-query';
import clsx from 'clsx';
import { PanelRight } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { useWatch } from 'react-hook-form';
import { useNavigate, useParams } from 'react-router';
import { hasStatus } from '../../api/http.js';
import type { ContentType } from '../../api/types.js';
import { NotFoundPage } from '../../app/dead-ends.js';
import { useRights } from '../../session/rights.js';
import { useWorkspace } from '../../session/workspace.js';
import { Button } from '../../ui/button.js';
import { Callout } from '../../ui/callout.js';
import { Card, Facts, Page } from '../../ui/page.js';
import { PendingPage } from '../../ui/pending-page.js';
import { RelativeTime } from '../../ui/time.js';
import { useControls } from './controls.js';
import { DeleteEntryButton } from './delete-entry.js';
import { EntryEditor } from './editing/entry-editor.js';
import { Leftovers } from './editing/leftovers.js';
import { differences } from './editing/merge-entries.js';
import { Preview } from './editing/preview.js';
import { PendingNotices, PublishingActions } from './editing/publishing.js';
import { ReplacedDraftNotice, Revisions } from './editing/revisions.js';
import {
  DeleteTranslationButton,
  TranslationNotices,
  Translations,
} from './editing/translations.js';
import { useEntryForm } from './editing/use-entry-form.js';
import { readWorkingCopy, type WorkingCopy } from './editing/working-copy.js';
import { EntryStatus } from './entry-status.js';
import { isLocalized, LocaleSelect, WithLocale } from './locales.js';
import { trailOf } from './model.js';
import { useListLink } from './use-list-link.js';
import { toValues, type EntryValues } from './values.js';
import { WithType } from './with-type.js';

/** How often an entry with a schedule or a draft is read again, to show what became of that. */
const POLL_MS = 10_000;

export default function EntryPage(): ReactNode {
  return (
    <WithType>
      {(type) => (
        <WithLocale type={type}>
          {(locale) => <EntryLoader type={type} locale={locale} />}
        </WithLocale>
      )}
    </WithType>
  );
}

function EntryLoader({ type, locale }: { type: ContentType; locale?: string }): ReactNode {
  const { id = '' } = useParams();
  const { api, tenantId } = useWorkspace();
  const query = useQuery({
    queryKey: [tenantId, 'working-copy', id, type, locale],
    queryFn: () => readWorkingCopy(api, type, id, locale),
    refetchInterval: ({ state: { data } }) =>
      Boolean(data?.entry.publish_at ?? data?.draft) && POLL_MS,
    // The form stays while the entry is read again for a changed type.
    placeholderData: keepPreviousData,
  });
  const isGone = hasStatus(query.error, 404);
  const previewing = useState(false);
  const copy = query.data;
  if (copy && copy.locale === locale) {
    return <Entry key={locale} copy={copy} isGone={isGone} previewing={previewing} />;
  }
  return isGone ? <NotFoundPage /> : <PendingPage title="Entry" query={query} />;
}

interface EntryProps {
  readonly copy: WorkingCopy;
  readonly isGone: boolean;
  /** Whether the preview is open. It stays so from one locale to the next. */
  readonly previewing: readonly [boolean, (open: boolean) => void];
}

function Entry({ copy, isGone, previewing: [isPreviewing, setPreviewing] }: EntryProps): ReactNode {
  const { type, entry, data, locale, source } = copy;
  const { isEditor } = useRights(type.name);
  const may = useControls(type, entry);
  const navigate = useNavigate();
  const list = useListLink(type);
  const form = useEntryForm(copy);
  const values = useWatch({ control: form.form.control }) as EntryValues;
  const unsaved = differences(type, values, toValues(type, data));

  const leave = (): void => {
    form.unsaved.discard();
    void navigate(list, { replace: true });
  };
  return (
    <Page
      title={copy.title}
      wide={isPreviewing || source !== undefined}
      trail={trailOf(type, list)}
      actions={
        <>
          <LocaleSelect type={type} locale={locale} />
          {(may.edit || may.publish) && type.preview_url && (
            <Button
              icon={PanelRight}
              aria-pressed={isPreviewing}
              onClick={() => setPreviewing(!isPreviewing)}
            >
              Preview
            </Button>
          )}
          {may.remove &&
            (source ? (
              !copy.isUntranslated && <DeleteTranslationButton copy={copy} form={form} />
            ) : (
              <DeleteEntryButton type={type} entry={entry} leave={leave} />
            ))}
        </>
      }
    >
      {isGone && (
        <Callout tone="danger" title="This entry has been deleted">
          Copy what you want to keep before you leave this page.
        </Callout>
      )}
      {may.history && <ReplacedDraftNotice copy={copy} form={form} />}
      <PendingNotices copy={copy} form={form} />
      {may.edit && <TranslationNotices copy={copy} />}
      <div
        className={clsx(
          'entry-layout',
          source && 'entry-translating',
          isPreviewing && 'entry-previewing',
        )}
      >
        <div className="stack">
          <Card padded>
            <EntryEditor copy={copy} form={form} unsaved={unsaved} readOnly={!may.edit} />
          </Card>
          {may.edit && !source && <Leftovers copy={copy} />}
        </div>
        {isPreviewing && <Preview copy={copy} isBehind={unsaved.length > 0} />}
        <div className="stack entry-aside">
          <Card title="Details" padded>
            <Facts
              facts={[
                [
                  'Status',
                  copy.isUntranslated ? (
                    'Not translated'
                  ) : (
                    <EntryStatus key="status" entry={entry} />
                  ),
                ],
                ['Created', <RelativeTime key="created" time={entry.created_at} />],
                ['Updated', <RelativeTime key="updated" time={entry.updated_at} />],
                ...(type.with_draft_publish && entry.published_at
                  ? [
                      [
                        'First live',
                        <RelativeTime key="published" time={entry.published_at} />,
                      ] as const,
                    ]
                  : []),
                ['ID', <code key="id">{entry.id}</code>],
              ]}
            />
            {may.publish && type.with_draft_publish && (
              <PublishingActions copy={copy} form={form} />
            )}
          </Card>
          {isEditor && isLocalized(type) && <Translations copy={copy} />}
          {may.history && <Revisions copy={copy} form={form} />}
        </div>
      </div>
    </Page>
  );
}
