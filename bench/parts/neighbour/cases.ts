import { filters, halfSent, unread, waits } from './floods.js';
import { dense, gzip, parameters, url } from './large-input.js';
import { bulk, busyTenant, cascade, largeTenant, typeChange } from './long-work.js';

export const NOISES = {
  url,
  dense,
  gzip,
  'type-change': typeChange,
  unread,
  filters,
  waits,
  'half-sent': halfSent,
  'busy-tenant': busyTenant,
  'large-tenant': largeTenant,
  cascade,
  bulk,
  parameters,
};

export const SHARES = { tenth: 0.1, full: 1 };

export type CaseName = keyof typeof NOISES;
export type Size = keyof typeof SHARES;

export const CASES = Object.keys(NOISES) as CaseName[];
export const SIZES = Object.keys(SHARES) as Size[];
