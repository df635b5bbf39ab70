import type { ReactNode } from 'react';
import { FilePreview, MediaField } from '../features/media/media-field.js';
import { describeAccepted, FILE_KINDS } from '../features/media/model.js';
import { Checkboxes, ChoiceGroup, type Option } from '../forms/inputs.js';
import { plainProps, PRESENCE, SCALAR, type FieldType, type SettingsProps } from './field-type.js';

export const media: FieldType = {
  ...SCALAR,
  label: 'Media',
  Input: (props) => (
    <MediaField
      {...plainProps(props)}
      accept={props.field?.accept}
      isPublic={Boolean(props.owner?.public_read) && !props.field?.private}
    />
  ),
  Value: ({ text }) => <FilePreview id={text} />,
  column: () => undefined,
  conditions: () => PRESENCE,
  rules: [],
  takesNoDefault: true,
  settings: {
    Inputs: MediaSettings,
    initial: ({ accept = [] }) => ({ accept }),
    pick: ({ accept }) => ({ accept: accept?.length ? accept : undefined }),
    describe: ({ accept }) => (accept ? [`Only ${describeAccepted(accept)}`] : []),
  },
};

function MediaSettings({ path, entered: { accept = [] } }: SettingsProps): ReactNode {
  const kinds = [...new Set([...FILE_KINDS.keys(), ...accept])];
  return (
    <div className="builder-choices">
      <ChoiceGroup label="Accept only">
        <Checkboxes
          name={`${path}.accept`}
          options={kinds.map((kind): Option => [kind, describeAccepted([kind])])}
        />
      </ChoiceGroup>
    </div>
  );
}
