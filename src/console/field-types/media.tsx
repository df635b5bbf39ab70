import { FilePreview, MediaField } from '../features/media/media-field.js';
import { plainProps, PRESENCE, SCALAR, type FieldType } from './field-type.js';

export const media: FieldType = {
  ...SCALAR,
  label: 'Media',
  Input: (props) => (
    <MediaField
      {...plainProps(props)}
      isPublic={Boolean(props.owner?.public_read) && !props.field?.private}
    />
  ),
  Value: ({ text }) => <FilePreview id={text} />,
  column: () => undefined,
  conditions: () => PRESENCE,
  rules: [],
  settings: { Inputs: () => <span />, pick: () => ({}), describe: () => [] },
};
