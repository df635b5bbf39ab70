import type { ReactNode } from 'react';
import { useContentTypes } from '../../api/queries.js';
import { Page } from '../../ui/page.js';
import { Loaded } from '../../ui/states.js';
import { TypeForm, TYPES_TRAIL } from './type-form.js';

export default function NewTypePage(): ReactNode {
  return (
    <Page title="New content type" trail={TYPES_TRAIL} narrow>
      <Loaded query={useContentTypes()} keepOnError>
        {() => <TypeForm kind="type" />}
      </Loaded>
    </Page>
  );
}
