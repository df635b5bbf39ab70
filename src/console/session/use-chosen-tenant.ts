import { useEffect, useState } from 'react';
import type { Tenant } from '../api/types.js';
import { tabStorage } from '../lib/storage.js';
import { notify } from '../ui/toasts.js';

const NAME = 'tenant';

/** The tenant that this tab acts in. If that one goes, the tab returns home for good, and says so. */
export function useChosenTenant(
  homeId: string,
  tenants: readonly Tenant[],
): [id: string, choose: (id: string) => void] {
  const [chosenId, setChosenId] = useState(() => tabStorage.read(NAME));
  const [departure, setDeparture] = useState<{ to: string | undefined }>();
  const chosen = tenants.find(({ id }) => id === chosenId);

  if (chosenId !== undefined && !chosen) {
    setChosenId(undefined);
    setDeparture({ to: tenants.find(({ id }) => id === homeId)?.name });
  }
  useEffect(() => {
    if (!departure) return;
    tabStorage.remove(NAME);
    const home = departure.to ?? 'your own tenant';
    notify(`The tenant you were in is disabled or deleted. You are now in ${home}.`, 'warning');
  }, [departure]);

  const choose = (id: string): void => {
    tabStorage.write(NAME, id);
    setChosenId(id);
  };
  return [chosen?.id ?? homeId, choose];
}
