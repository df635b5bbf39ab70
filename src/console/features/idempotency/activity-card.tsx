import type { ReactNode } from 'react';
import { useRead } from '../../api/queries.js';
import { Card } from '../../ui/page.js';
import { Loaded } from '../../ui/states.js';
import { ActivityChart, Legend } from './activity-chart.js';
import { REFRESH_MS, type Activity } from './model.js';

const COVERAGE = {
  all_instances: 'Requests a minute in this tenant, on all instances',
};

export function ActivityCard(): ReactNode {
  const activity = useRead<Activity>('/idempotency-activity', { refreshEveryMs: REFRESH_MS });
  const { data } = activity;
  return (
    <Card
      title="Last hour"
      description={data && COVERAGE[data.covers]}
      actions={data && <Legend minutes={data.minutes} />}
    >
      <Loaded query={activity}>{({ minutes }) => <ActivityChart minutes={minutes} />}</Loaded>
    </Card>
  );
}
