import { Pencil } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/types.js';
import { Form } from '../../forms/form.js';
import { TextField } from '../../forms/inputs.js';
import { useDraftForm } from '../../forms/use-draft-form.js';
import { useWorkspace } from '../../session/workspace.js';
import { Badge } from '../../ui/badge.js';
import { Callout } from '../../ui/callout.js';
import { DialogButton } from '../../ui/dialog-button.js';
import { notify } from '../../ui/toasts.js';

export type Setting = Schemas['SettingDto'];

const SOURCES = {
  env: <Badge tone="warning">Environment</Badge>,
  saved: <Badge tone="info">Saved</Badge>,
  default: <Badge>Default</Badge>,
};

export function SettingRow({ setting }: { setting: Setting }): ReactNode {
  const { key, value, source, live, description, warning } = setting;
  return (
    <li className="setting">
      <div>
        <code>
          <strong>{key}</strong>
        </code>
        <p className="muted">{description}</p>
        {warning && <Callout tone="warning" title={warning} />}
      </div>
      {value ? (
        <code>{value}</code>
      ) : (
        <span className="muted">{value === null ? 'Secret, not shown' : 'Not set'}</span>
      )}
      <span>{SOURCES[source]}</span>
      {live && source !== 'env' && (
        <DialogButton title={`Change ${key}`} icon={Pencil}>
          {(close) => <SettingForm setting={setting} onClose={close} />}
        </DialogButton>
      )}
    </li>
  );
}

function SettingForm({ setting, onClose }: { setting: Setting; onClose: () => void }): ReactNode {
  const { api } = useWorkspace();
  const controller = useDraftForm({
    name: `setting.${setting.key}`,
    initial: { value: setting.value ?? '' },
    fieldFor: () => 'value',
    save: ({ value }) =>
      api<{ saved: Pick<Setting, 'warning'>[] }>('/config', {
        method: 'PUT',
        body: { values: { [setting.key]: value } },
      }),
    onSaved: ({ saved }) => {
      const warning = saved[0]?.warning;
      onClose();
      if (warning) notify(`Setting saved, but take care. ${warning}`, 'warning');
      else notify('Setting saved');
    },
  });
  return (
    <Form controller={controller} submitLabel="Save" onCancel={onClose}>
      <p className="muted">{setting.description}</p>
      <TextField name="value" label="Value" hint="Leave empty to go back to the default." mono />
    </Form>
  );
}
