import { useId, useRef } from 'react';
import { route, type Api } from '../../../api/client.js';
import { ifMatch } from '../../../api/http.js';
import type { Component, ContentType, Entry } from '../../../api/types.js';
import { labelOf } from '../../../field-types/field-type.js';
import { typeOf } from '../../../field-types/index.js';
import { Declined } from '../../../forms/use-submission.js';
import type { Edit } from '../../../forms/versioned/edit.js';
import { useVersionedForm } from '../../../forms/versioned/use-versioned-form.js';
import type { Save, VersionedForm } from '../../../forms/versioned/use-versioned-form.js';
import { formatDateTime } from '../../../lib/format.js';
import { useRightsByType } from '../../../session/rights.js';
import { useWorkspace } from '../../../session/workspace.js';
import { entryFormName, isHidden } from '../model.js';
import { inputAt, toData, toValues, type EntryValues } from '../values.js';
import { usesComponents, withShapes } from '../with-type.js';
import { FieldValue } from './field-value.js';
import { differences, mergeEntries, rebaseEntry } from './merge-entries.js';
import { confirmPrivateFiles, warnOfPrivateFiles } from './private-files.js';
import { readWorkingCopy, type WorkingCopy } from './working-copy.js';

/** When to publish what is saved: now, unless it names a time. */
interface Publication {
  readonly publish_at?: string;
}

export interface EntryForm extends VersionedForm<EntryValues> {
  readonly id: string;
  /** Saves what is on screen, and publishes just that. */
  readonly publish: (publication: Publication) => void;
}

const valuesOf = ({ type, data }: WorkingCopy): EntryValues => toValues(type, data);

export function useEntryForm(shown: WorkingCopy): EntryForm {
  const { api } = useWorkspace();
  const rightsOn = useRightsByType();
  const id = useId();
  const asked = useRef<Publication>(undefined);
  const underWay = useRef<Publication>(undefined);

  const controller = useVersionedForm<EntryValues, WorkingCopy>({
    name: entryFormName(shown.entry.id, shown.locale),
    saved: valuesOf(shown),
    fieldFor: inputAt,
    read: async (edit) => {
      const type = await api<ContentType>(route`/schemas/${shown.type.name}`);
      const components = usesComponents(type) ? await api<Component[]>('/components') : [];
      const latest = await readWorkingCopy(
        api,
        withShapes(type, components, rightsOn),
        shown.entry.id,
        shown.locale,
      );
      assertStillFits(edit, shown.type, latest.type);
      return latest;
    },
    valuesOf,
    rebase: (edit, sent, latest) => rebaseEntry(latest.type, edit, sent, valuesOf(latest)),
    merge: (edit, latest, choices) => {
      const { values, conflicts } = mergeEntries(latest.type, edit, valuesOf(latest), choices);
      return {
        values,
        conflicts: conflicts.map(({ key, label, field, mine, theirs, both }) => ({
          key,
          label,
          mine: <FieldValue field={field} text={mine} other={theirs} />,
          theirs: <FieldValue field={field} text={theirs} other={mine} />,
          ...(both !== undefined && {
            both: <FieldValue field={field} text={both} other={both} />,
          }),
        })),
      };
    },
    write: async (save) => {
      if (!underWay.current) return saveOnly(api, save);
      await confirmRepublishing(save, shown.entry);
      return publish(api, save, underWay.current);
    },
  });

  return {
    ...controller,
    id,
    onSubmit: (event) => {
      if (!controller.pending) underWay.current = asked.current;
      controller.onSubmit(event);
    },
    publish: (publication) => {
      asked.current = publication;
      (document.getElementById(id) as HTMLFormElement).requestSubmit();
      asked.current = undefined;
    },
  };
}

type EntrySave = Save<EntryValues, WorkingCopy>;

/** Sends the fields that differ, and gives the new version if there were any. */
async function sendChanges({ merged, latest, send }: EntrySave): Promise<number | undefined> {
  const { type, entry, path, locale } = latest;
  const fields = differences(type, merged, valuesOf(latest));
  if (fields.length === 0) return undefined;
  // A hidden entry is out of sight as it is, and saving it in place keeps a revision.
  // A new translation that is saved in place would go live with its entry.
  const asDraft = type.with_draft_publish && (entry.has_draft || !isHidden(entry) || locale);
  const { version } = await send<Entry>({
    method: 'PUT',
    path: asDraft ? `${path}/draft` : path,
    query: { locale },
    headers: ifMatch(entry.version),
    body: { data: toData({ ...type, fields }, merged) },
  });
  return version;
}

async function saveOnly(api: Api, save: EntrySave): Promise<string> {
  const { type, path, locale } = save.latest;
  if (!(await sendChanges(save))) return 'Everything is saved';
  if (type.with_draft_publish) return 'Draft saved';
  void warnOfPrivateFiles(api, type, path);
  return locale ? 'Translation saved' : 'Entry saved';
}

async function publish(api: Api, save: EntrySave, { publish_at }: Publication): Promise<string> {
  const { entry, path, locale, isUntranslated } = save.latest;
  assertAllSeen(save);
  const version = await sendChanges(save);
  if (!version && isUntranslated) throw new Error('Translate a field first.');
  if (!version && !entry.has_draft && !isHidden(entry)) {
    if (publish_at) throw new Error('There is nothing to schedule: all of this is published.');
    return 'Everything is published';
  }
  if (!(await confirmPrivateFiles(api, path, save.ask))) return 'Draft saved, and not published';
  const headers = ifMatch(version ?? entry.version);
  await save.send({
    method: 'PUT',
    path: `${path}/publish`,
    query: { locale },
    headers,
    body: { publish_at },
  });
  if (publish_at) return `Scheduled for ${formatDateTime(publish_at)}`;
  return locale ? 'Translation published' : 'Entry published';
}

/** The page may have been opened before a colleague took the entry down. */
async function confirmRepublishing({ latest, ask }: EntrySave, shown: Entry): Promise<void> {
  if (isHidden(shown) || !isHidden(latest.entry)) return;
  const choice = await ask({
    title: 'Someone has unpublished this entry',
    description: 'It was taken down after you opened it. Publishing makes it live again.',
    decline: 'Leave it unpublished',
    choices: { publish: 'Publish again' },
  });
  if (!choice) throw new Declined();
}

/** Another's unpublished change must be on screen before this user publishes it. */
function assertAllSeen({ edit, merged, latest: { type, entry, draft } }: EntrySave): void {
  const touched = differences(type, edit.values, edit.base);
  const unseen = differences(type, merged, edit.values)
    // A field that both changed was shown as a conflict, unless its parts merged by themselves.
    .filter((field) => !touched.includes(field) || typeOf(field).merge)
    .filter(({ name }) => isHidden(entry) || draft?.changed_fields.includes(name))
    .map(labelOf);
  if (unseen.length === 0) return;
  throw new Error(
    `Someone else has changed ${unseen.join(', ')}. Nothing was saved: look it over, and publish again.`,
  );
}

/** What was typed for one kind of field is not saved into another, nor dropped with its field. */
function assertStillFits(
  { base, values }: Edit<EntryValues>,
  shown: ContentType,
  latest: ContentType,
): void {
  const altered = differences(shown, values, base).filter(
    (was) =>
      !latest.fields.some(
        (field) =>
          field.name === was.name &&
          typeOf(field) === typeOf(was) &&
          field.field_type === was.field_type,
      ),
  );
  if (altered.length === 0) return;
  const names = altered.map(labelOf).join(', ');
  throw new Error(
    `The content type has changed ${names}. Nothing was saved: look it over, and save again.`,
  );
}
