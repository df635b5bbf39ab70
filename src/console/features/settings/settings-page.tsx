import './settings.css';
import type { ReactNode } from 'react';
import { useRead } from '../../api/queries.js';
import { Card, Page } from '../../ui/page.js';
import { Loaded } from '../../ui/states.js';
import { SettingRow, type Setting } from './setting-row.js';

const GROUPS = [
  {
    live: true,
    title: 'Live',
    description: 'A saved value holds on every instance within 5 seconds.',
  },
  {
    live: false,
    title: 'Read at start',
    description: 'Change these in the environment, then restart the server.',
  },
];

export default function SettingsPage(): ReactNode {
  const config = useRead<{ settings: readonly Setting[] }>('/config');
  return (
    <Page
      title="Settings"
      description="For all tenants. The environment wins over a saved value, and a saved value over the default."
    >
      <Loaded query={config} keepOnError>
        {({ settings }) =>
          GROUPS.map(({ live, title, description }) => (
            <Card key={title} title={title} description={description}>
              <ul className="card-list">
                {settings
                  .filter((setting) => setting.live === live)
                  .map((setting) => (
                    <SettingRow key={setting.key} setting={setting} />
                  ))}
              </ul>
            </Card>
          ))
        }
      </Loaded>
    </Page>
  );
}
